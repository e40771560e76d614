// Finding processes. Kernel threads and the calling process are left out.
#ifndef EBPROF_TARGET_PROCESS_SCAN_H
#define EBPROF_TARGET_PROCESS_SCAN_H

#include "base/list.h"

struct pids {
    int *items;
    size_t count;
};

struct cgroup {
    char *path;  // In the mounted file system.
    uint64_t id; // As BPF sees it; 0 in a version 1 hierarchy.
};

// `name` is a directory, or a path below the cgroup mount such as "system.slice/redis.service".
int cgroup_find(const char *name, struct cgroup *cgroup, struct ebprof_error *error);

// Fills `pids` with each process in the cgroup or below it that has this name. Either may be NULL.
// Like the kernel, it compares the first 15 bytes of a name.
int scan_processes(const struct cgroup *cgroup, const char *comm, struct pids *pids);

// Appends the children of a process, and theirs.
int scan_descendants(int pid, struct pids *pids);

// The CPU time that they have used, with that of those that have ended.
uint64_t scan_descendants_cpu_ns(int pid);

// Appends the threads of a process; none if it has gone.
int scan_threads(int pid, struct pids *threads);

#endif
