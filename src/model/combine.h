// New profiles from old ones: the difference of two snapshots, and the sum of several runs.
#ifndef EBPROF_MODEL_COMBINE_H
#define EBPROF_MODEL_COMBINE_H

#include "ebprof/profile.h"

// `earlier` may be NULL. NULL when out of memory.
struct ebprof_profile *profile_interval(const struct ebprof_profile *earlier,
                                        const struct ebprof_profile *later);

int profile_merge(const struct ebprof_profile *const *profiles, size_t count,
                  struct ebprof_profile **merged, struct ebprof_error *error);

#endif
