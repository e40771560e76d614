// The paths of the cgroups that the programs have met, from the top of the machine's hierarchy.
#ifndef EBPROF_KERNEL_CGROUP_PATHS_H
#define EBPROF_KERNEL_CGROUP_PATHS_H

#include "kernel/programs.h"

struct cgroup_paths;

// For programs that are loaded. NULL when out of memory.
struct cgroup_paths *cgroup_paths_new(const struct programs *programs);
void cgroup_paths_free(struct cgroup_paths *paths);

// Each is NULL if unknown, and lasts as long as `paths`. The second is the calling thread's.
const char *cgroup_path(struct cgroup_paths *paths, uint64_t id);
const char *cgroup_own_path(struct cgroup_paths *paths);

#endif
