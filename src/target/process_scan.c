#include "target/process_scan.h"

#include <fts.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "binary/sorted.h"
#include "target/procfs.h"

// 0 when it is not a cgroup's directory.
static int cgroup_version(const char *path, struct stat *status) {
    struct statfs file_system;
    if (stat(path, status) < 0 || !S_ISDIR(status->st_mode) || statfs(path, &file_system) < 0)
        return 0;
    return file_system.f_type == CGROUP2_SUPER_MAGIC ? 2 : file_system.f_type == CGROUP_SUPER_MAGIC;
}

static bool find_below_mount(const char *type, const char *name, char path[PATH_MAX]) {
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return false;
    struct mntent mount;
    struct stat status;
    char line[PATH_MAX];
    bool found = false;
    while (!found && getmntent_r(mounts, &mount, line, sizeof line))
        found = strcmp(mount.mnt_type, type) == 0 &&
                snprintf(path, PATH_MAX, "%s/%s", mount.mnt_dir, name) < PATH_MAX &&
                cgroup_version(path, &status) != 0;
    endmntent(mounts);
    return found;
}

int cgroup_find(const char *name, struct cgroup *cgroup, struct ebprof_error *error) {
    *cgroup = (struct cgroup){0};
    if (!*name)
        return fail_usage(error, "the cgroup's path is empty");
    char below[PATH_MAX];
    struct stat status;
    const char *path = name;
    const char *relative = text_starts_with(name, "0::") ? name + 3 : name; // /proc/PID/cgroup
    if (cgroup_version(name, &status) == 0 && (find_below_mount("cgroup2", relative, below) ||
                                               find_below_mount("cgroup", relative, below)))
        path = below;
    int version = cgroup_version(path, &status);
    if (version == 0)
        return fail(error, -ENOENT,
                    "%s is not a cgroup; give a directory under /sys/fs/cgroup, or a path as "
                    "/proc/PID/cgroup shows it",
                    name);
    cgroup->path = realpath(path, NULL);
    if (!cgroup->path)
        return fail(error, -errno, "cannot read the cgroup %s: %s", name, strerror(errno));
    cgroup->id = version == 2 ? status.st_ino : 0;
    return 0;
}

static bool is_wanted(int entry, const char *comm, struct process_stat *stat) {
    return procfs_stat(entry, stat) == 0 && !stat->kernel_thread &&
           (!comm || strncmp(stat->comm, comm, sizeof stat->comm - 1) == 0);
}

static int add_pid(struct pids *pids, int pid) {
    return pid <= 0 || pid == getpid() || list_push(pids, pid) ? 0 : -ENOMEM;
}

// The kernel lists members by their PIDs in the reader's namespace.
static int add_members(const char *directory, const char *comm, struct pids *pids) {
    char path[PATH_MAX], *text;
    snprintf(path, sizeof path, "%s/cgroup.procs", directory);
    int result = read_whole_file(path, SIZE_MAX, &text) == -ENOMEM ? -ENOMEM : 0;
    for (char *cursor = text, *line; result == 0 && (line = strsep(&cursor, "\n"));) {
        int pid = (int)strtol(line, NULL, 10), entry = procfs_entry(pid);
        if (entry > 0 && is_wanted(entry, comm, &(struct process_stat){0}))
            result = add_pid(pids, pid);
    }
    free(text);
    return result;
}

static int by_number(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

static int scan_cgroup(const struct cgroup *cgroup, const char *comm, struct pids *pids) {
    FTS *tree =
        fts_open((char *[]){cgroup->path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree)
        return -errno;
    int result = 0;
    for (FTSENT *item; result == 0 && (item = fts_read(tree));)
        if (item->fts_info == FTS_D)
            result = add_members(item->fts_path, comm, pids);
        else if (item->fts_errno != ENOENT && item->fts_errno != EACCES)
            result = -item->fts_errno;
    fts_close(tree);
    // A process that moves meanwhile, or has threads in several groups, is listed more than once.
    sort_and_thin(pids, by_number, kept, next, *next == *kept);
    return result;
}

// Under an outer namespace's /proc, a number may be that of a process in a sibling namespace.
static int visible_pid(int entry) {
    int pid = procfs_pid(entry);
    return procfs_entry(pid) == entry ? pid : 0;
}

struct family {
    struct kin {
        int parent, child;
    } * items;
    size_t count;
};

static int read_family(const char *comm, struct family *family) {
    DIR *listing = opendir("/proc");
    if (!listing)
        return -errno;
    int result = 0;
    struct process_stat stat;
    for (int entry; result == 0 && (entry = procfs_next_entry(listing));)
        if (is_wanted(entry, comm, &stat) && !list_push(family, (struct kin){stat.parent, entry}))
            result = -ENOMEM;
    closedir(listing);
    return result;
}

int scan_processes(const struct cgroup *cgroup, const char *comm, struct pids *pids) {
    struct family family = {0};
    int result = cgroup ? scan_cgroup(cgroup, comm, pids) : read_family(comm, &family);
    list_each (kin, &family)
        result = result ?: add_pid(pids, visible_pid(kin->child));
    list_free(&family);
    return result;
}

// Moves each generation in turn to the front of the list.
int scan_descendants(int pid, struct pids *pids) {
    struct family family = {0};
    int parent = procfs_entry(pid);
    int result = parent < 0 ? parent : read_family(NULL, &family);
    for (size_t found = 0, visited = 0; result == 0; parent = family.items[visited++].child) {
        for (size_t i = found; result == 0 && i < family.count; i++) {
            struct kin kin = family.items[i];
            if (kin.parent != parent)
                continue;
            family.items[i] = family.items[found];
            family.items[found++] = kin;
            result = add_pid(pids, visible_pid(kin.child));
        }
        if (visited == found)
            break;
    }
    list_free(&family);
    return result;
}

uint64_t scan_descendants_cpu_ns(int pid) {
    struct process_stat stat;
    uint64_t ticks = procfs_stat(procfs_entry(pid), &stat) == 0 ? stat.reaped_ticks : 0;
    struct pids descendants = {0};
    scan_descendants(pid, &descendants);
    list_each (descendant, &descendants)
        if (procfs_stat(procfs_entry(*descendant), &stat) == 0)
            ticks += stat.cpu_ticks + stat.reaped_ticks;
    list_free(&descendants);
    return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

int scan_threads(int pid, struct pids *threads) {
    char path[PROCFS_PATH_SIZE];
    DIR *listing = opendir(procfs_path(path, procfs_entry(pid), "task"));
    if (!listing)
        return 0;
    bool done = true;
    for (int entry; done && (entry = procfs_next_entry(listing));) {
        int tid = procfs_pid(entry);
        done = tid == 0 || list_push(threads, tid);
    }
    closedir(listing);
    return done ? 0 : -ENOMEM;
}
