// The cgroups of a run's processes. Paths start at the top of the machine's hierarchy, so that they
// are the same from inside a container.
#ifndef EBPROF_SESSION_CGROUPS_H
#define EBPROF_SESSION_CGROUPS_H

#include "ebprof/profile.h"
#include "kernel/programs.h"

struct cgroups;

// For programs that are loaded. NULL when out of memory.
struct cgroups *cgroups_new(const struct programs *programs);
void cgroups_free(struct cgroups *cgroups);

// NULL if unknown. `cgroups` is the struct cgroups.
const char *cgroups_path(void *cgroups, uint64_t id);

// The targets of a profile come with what /proc showed, if they were ever read. Gives each the
// cgroup in which it made its calls, or else that one's whole path. False when out of memory.
bool cgroups_place_targets(const struct cgroups *cgroups, struct ebprof_profile *profile);

#endif
