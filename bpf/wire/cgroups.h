// The names of cgroups, which user space joins into paths.
#ifndef EBPROF_BPF_WIRE_CGROUPS_H
#define EBPROF_BPF_WIRE_CGROUPS_H

#include "bpf/helpers/compiler.h"

enum { MAX_CGROUPS = 1 << 14, MAX_CGROUP_LEVELS = 32, CGROUP_NAME_SIZE = 256 };

// Keyed by the cgroup's ID in the version 2 hierarchy.
struct cgroup_name {
    __u64 parent;   // 0 for the root.
    __u64 is_whole; // Written last.
    char name[CGROUP_NAME_SIZE];
};

#endif
