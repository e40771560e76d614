#include "target/procfs.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "target/arch/arch.h"
#include "target/io.h"
#include "target/memory.h"

enum { KERNEL_THREAD_FLAG = 0x00200000 };

char *procfs_path(char path[PROCFS_PATH_SIZE], int entry, const char *name) {
    snprintf(path, PROCFS_PATH_SIZE, "/proc/%d/%s", entry, name);
    return path;
}

ssize_t read_to_end(int fd, size_t limit, char **text) {
    for (size_t used = 0, room = 0; used <= limit;) {
        if (used + 1 >= room) {
            room = room ? room * 2 : 4096;
            char *grown = realloc(*text, room);
            if (!grown)
                return -ENOMEM;
            *text = grown;
        }
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, *text + used, room - used - 1));
        if (count < 0)
            return -errno;
        used += (size_t)count;
        (*text)[used] = '\0';
        if (count == 0)
            return (ssize_t)used;
    }
    return -EFBIG;
}

ssize_t read_whole_file(const char *path, size_t limit, char **text) {
    *text = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return -errno;
    ssize_t length = read_to_end(fd, limit, text);
    close(fd);
    if (length < 0) {
        free(*text);
        *text = NULL;
    }
    return length;
}

ssize_t procfs_read(int entry, const char *name, char **text) {
    char path[PROCFS_PATH_SIZE];
    ssize_t length = read_whole_file(procfs_path(path, entry, name), SIZE_MAX, text);
    return length == -ENOENT ? -ESRCH : length;
}

DIR *procfs_open_threads(int entry) {
    char path[PROCFS_PATH_SIZE];
    return opendir(procfs_path(path, entry, "task"));
}

int procfs_next_entry(DIR *directory) {
    for (struct dirent *item; (item = readdir(directory));) {
        int entry = (int)strtol(item->d_name, NULL, 10);
        if (entry > 0)
            return entry;
    }
    return 0;
}

uint64_t procfs_auxv(int entry, uint64_t type) {
    char *bytes;
    ssize_t length = procfs_read(entry, "auxv", &bytes);
    const Elf64_auxv_t *items = (const void *)bytes;
    uint64_t value = 0;
    for (ssize_t i = 0; items && i < length / (ssize_t)sizeof *items; i++)
        if (items[i].a_type == type)
            value = items[i].a_un.a_val;
    free(bytes);
    return value;
}

// The value on the line "KEY: value", up to the end of the text; "" when there is no such line.
static const char *text_field(const char *text, const char *key) {
    size_t length = strlen(key);
    for (const char *line = text; line && *line;) {
        if (strncmp(line, key, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " \t");
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    return "";
}

static long number_field(const char *text, const char *key) {
    return strtol(text_field(text, key), NULL, 10);
}

static int own_entry(void) {
    char link[16] = "";
    if (readlink("/proc/self", link, sizeof link - 1) <= 0)
        return -ENOENT;
    return (int)strtol(link, NULL, 10);
}

int procfs_entry(int pid) {
    int own = own_entry();
    if (own < 0)
        return own;
    if (pid <= 0)
        return -ESRCH;
    if (own == getpid())
        return pid;

    // The description of a PID's descriptor gives its number as this /proc sees it.
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (fd < 0)
        return -ESRCH;
    char name[32], *text;
    snprintf(name, sizeof name, "fdinfo/%d", fd);
    ssize_t length = procfs_read(own, name, &text);
    close(fd);
    int entry = length < 0 ? 0 : (int)number_field(text, "Pid");
    free(text);
    return entry > 0 ? entry : -ESRCH;
}

enum { MAX_NAMESPACE_DEPTH = 33 };

// An entry's IDs, from the namespace of /proc inwards. Returns how many it has.
static size_t read_nested_ids(int entry, int ids[MAX_NAMESPACE_DEPTH]) {
    char *text;
    size_t count = 0;
    if (procfs_read(entry, "status", &text) < 0)
        return 0;
    const char *cursor = text_field(text, "NSpid");
    for (char *end; count < MAX_NAMESPACE_DEPTH && *cursor && *cursor != '\n'; cursor = end)
        ids[count++] = (int)strtol(cursor, &end, 10);
    free(text);
    return count;
}

int procfs_pid(int entry) {
    int own = own_entry(), ids[MAX_NAMESPACE_DEPTH];
    if (own == getpid())
        return entry;
    size_t depth = read_nested_ids(own, ids);
    return depth > 0 && read_nested_ids(entry, ids) >= depth ? ids[depth - 1] : 0;
}

int procfs_status(int entry, struct thread_status *status) {
    char *text;
    *status = (struct thread_status){0};
    ssize_t length = procfs_read(entry, "status", &text);
    if (length < 0)
        return (int)length;
    status->group = (int)number_field(text, "Tgid");
    status->tracer = (int)number_field(text, "TracerPid");
    status->alive = *text_field(text, "VmExe") != '\0';
    status->is_last_zombie =
        *text_field(text, "State") == 'Z' && number_field(text, "Threads") == 1;
    status->seccomp = number_field(text, "Seccomp") != 0;
    status->cet_shadow_stack =
        text_starts_with(text_field(text, STATUS_FEATURES_KEY), STATUS_SHADOW_STACK);
    status->code_pages = (uint64_t)(number_field(text, "VmExe") + number_field(text, "VmLib")) *
                         1024 / (uint64_t)getpagesize();
    free(text);
    return 0;
}

bool procfs_parse_stat(const char *text, struct process_stat *stat) {
    *stat = (struct process_stat){0};
    // The name is not escaped, and may itself hold brackets.
    const char *open = text ? strchr(text, '(') : NULL, *close = open ? strrchr(open, ')') : NULL;
    if (!close || strlen(close) < 4)
        return false;
    snprintf(stat->comm, sizeof stat->comm, "%.*s", (int)(close - open - 1), open + 1);

    char *cursor;
    stat->parent = (int)strtol(close + 4, &cursor, 10);
    enum { GROUP = 5, FLAGS = 9, UTIME = 14, STIME, CUTIME, CSTIME }; // As proc(5) has them.
    uint64_t fields[CSTIME + 1];
    for (int field = GROUP; field <= CSTIME; field++)
        fields[field] = strtoull(cursor, &cursor, 10);
    stat->kernel_thread = fields[FLAGS] & KERNEL_THREAD_FLAG;
    stat->cpu_ticks = fields[UTIME] + fields[STIME];
    stat->reaped_ticks = fields[CUTIME] + fields[CSTIME];
    return true;
}

int procfs_stat(int entry, struct process_stat *stat) {
    char *text;
    ssize_t length = procfs_read(entry, "stat", &text);
    bool parsed = procfs_parse_stat(text, stat);
    free(text);
    return length < 0 ? (int)length : parsed ? 0 : -ESRCH;
}

bool process_read_memory_use(int entry, struct process_memory *memory) {
    char *text;
    bool alive = procfs_read(entry, "status", &text) > 0 && *text_field(text, "RssAnon");
    if (alive)
        *memory = (struct process_memory){
            (uint64_t)(number_field(text, "RssAnon") + number_field(text, "VmSwap")) * 1024,
            (uint64_t)(number_field(text, "VmExe") + number_field(text, "VmLib")) * 1024,
            (uint64_t)number_field(text, "VmStk") * 1024, (uint64_t)number_field(text, "Threads")};
    free(text);
    return alive;
}

void process_read_io(int pid, struct process_io *io) {
    char *text;
    if (procfs_read(procfs_entry(pid), "io", &text) > 0)
        *io = (struct process_io){(uint64_t)number_field(text, "rchar"),
                                  (uint64_t)number_field(text, "syscr")};
    free(text);
}
