#include "target/perf_map.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "binary/sorted.h"
#include "target/procfs.h"

enum {
    MOST_BYTES = 128 << 20,
    MOST_ENTRIES = 1 << 21,
    LONGEST_NAME = 1024,
    MOST_OVERLAPS = 64,
    // A JIT writes all the time, so reading is given only a share of ours.
    LEAST_REST_NS = 20000000,
    REST_PER_READING = 10,
    START_TIME_FIELD = 22,
    CLOCK_SLACK_S = 2,
};

struct entry {
    uint64_t start, size;
    const char *name; // Within the text, so a later one has a higher address.
};

struct perf_map {
    int directory; // The process's /tmp, or -1.
    char file[32];
    uid_t owner;
    time_t started_at;

    struct stat read; // Of the file that the text is of.
    uint64_t next_reading_ns;
    const char *refusal;
    char *text;
    LIST(struct entry) entries; // By address.
    size_t bytes, *total_bytes; // The memory of those two, and of all the maps that share a limit.
};

// The last number on a line of /proc/PID/status.
static unsigned long last_number(const char *status, const char *key, unsigned long otherwise) {
    const char *line = status ? strstr(status, key) : NULL;
    const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;
    return tab ? strtoul(tab, NULL, 10) : otherwise;
}

static time_t start_time_of(int entry) {
    char *text = NULL;
    const char *field = procfs_read(entry, "stat", &text) > 0 ? strrchr(text, ')') : NULL;
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    time_t since_boot = field ? strtol(field, NULL, 10) / sysconf(_SC_CLK_TCK) : 0;
    free(text);
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return time(NULL) - uptime.tv_sec + since_boot;
}

// A link in a container's path must not lead out of it.
static int open_directory(int entry) {
    char path[PROCFS_PATH_SIZE];
    int root = open(procfs_path(path, entry, "root"), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return -1;
    struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int directory = (int)syscall(SYS_openat2, root, "tmp", &how, sizeof how);
    close(root);
    return directory;
}

struct perf_map *perf_map_open(const struct process *process, size_t *total_bytes) {
    struct perf_map *map = calloc(1, sizeof *map);
    if (!map)
        return NULL;
    map->total_bytes = total_bytes;
    char *status = NULL;
    procfs_read(process->entry, "status", &status);
    snprintf(map->file, sizeof map->file, "perf-%lu.map",
             last_number(status, "\nNStgid:", (unsigned long)process->pid));
    map->owner = (uid_t)last_number(status, "\nUid:", 0);
    free(status);
    map->started_at = start_time_of(process->entry);
    map->directory = open_directory(process->entry);
    return map;
}

// "START SIZE NAME", with both numbers in hex.
static bool parse_line(char *line, struct entry *entry) {
    char *end;
    entry->start = strtoull(line, &end, 16);
    if (!isxdigit((unsigned char)*line) || *end != ' ' || !isxdigit((unsigned char)end[1]))
        return false;
    entry->size = strtoull(end, &end, 16);
    if (*end != ' ')
        return false;
    end[strnlen(end, LONGEST_NAME)] = '\0';
    entry->name = end + strspn(end, " ");
    return *entry->name && entry->size;
}

static int compare_entries(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    return ORDER_OF(a->start, b->start) ?: ORDER_OF(a->name, b->name);
}

// A last line with no end is still being written.
static void parse(struct perf_map *map, size_t size) {
    for (char *line = map->text, *end;
         map->entries.count < MOST_ENTRIES &&
         (end = memchr(line, '\n', size - (size_t)(line - map->text)));
         line = end + 1) {
        *end = '\0';
        struct entry entry;
        if (parse_line(line, &entry) && !list_push(&map->entries, entry))
            break;
    }
    list_sort(&map->entries, compare_entries);
}

static const char *why_refused(const struct perf_map *map, const struct stat *status) {
    if (!S_ISREG(status->st_mode) || status->st_nlink > 1)
        return "is a link, or no plain file";
    if (status->st_uid != map->owner && status->st_uid != 0)
        return "belongs to another user";
    if (status->st_mtim.tv_sec + CLOCK_SLACK_S < map->started_at)
        return "is older than the process";
    if (status->st_size > MOST_BYTES)
        return "is too large";
    return *map->total_bytes - map->bytes + (size_t)status->st_size > PERF_MAPS_MOST_BYTES
               ? "finds no room beside those of other processes"
               : NULL;
}

static bool is_unchanged(const struct stat *before, const struct stat *now) {
    return before->st_ino == now->st_ino && before->st_size == now->st_size &&
           before->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           before->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

static void forget_names(struct perf_map *map) {
    free(map->text);
    list_free(&map->entries);
    *map->total_bytes -= map->bytes;
}

// Its owner may hold a lease on it, for which a blocking open would wait.
static void read_names(struct perf_map *map, int handle, const struct stat *status) {
    char path[PROCFS_PATH_SIZE], *text = NULL;
    snprintf(path, sizeof path, "/proc/self/fd/%d", handle);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read_to_end(fd, MOST_BYTES, &text);
    if (fd >= 0)
        close(fd);
    if (size < 0) {
        free(text);
        map->refusal = "cannot be read";
        return;
    }
    forget_names(map);
    map->text = text;
    map->read = *status;
    parse(map, (size_t)size);
    map->bytes = (size_t)size + map->entries.count * sizeof(struct entry);
    *map->total_bytes += map->bytes;
}

// What was read stays if the file goes.
static void refresh(struct perf_map *map) {
    uint64_t start_ns = clock_now_ns();
    int handle = openat(map->directory, map->file, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (handle >= 0 && fstat(handle, &status) == 0 && !(map->refusal = why_refused(map, &status)) &&
        !is_unchanged(&map->read, &status))
        read_names(map, handle, &status);
    if (handle >= 0)
        close(handle);
    uint64_t now_ns = clock_now_ns();
    map->next_reading_ns =
        now_ns + counter_max(LEAST_REST_NS, REST_PER_READING * (now_ns - start_ns));
}

void perf_map_finish(struct perf_map *map) {
    if (map->directory < 0)
        return;
    refresh(map);
    close(map->directory);
    map->directory = -1;
}

void perf_map_free(struct perf_map *map) {
    if (!map)
        return;
    if (map->directory >= 0)
        close(map->directory);
    forget_names(map);
    free(map);
}

const char *perf_map_name(struct perf_map *map, struct run_address address) {
    if (map->directory >= 0 && clock_now_ns() >= map->next_reading_ns)
        refresh(map);
    const struct entry *entries = map->entries.items;
    size_t end = first_index_past(map->entries.count, i, entries[i].start <= address.value);
    const char *name = NULL;
    for (size_t i = counter_rise(MOST_OVERLAPS, end); i < end; i++)
        if (address.value - entries[i].start < entries[i].size && (!name || entries[i].name > name))
            name = entries[i].name;
    return name;
}

bool perf_map_has_names(const struct perf_map *map) {
    return map->entries.count > 0;
}

const char *perf_map_refusal(const struct perf_map *map) {
    return map->refusal;
}
