// Adds causes to a profile's rows, and the samples.
#ifndef EBPROF_FEATURE_WHY_COLLECT_H
#define EBPROF_FEATURE_WHY_COLLECT_H

#include "session/session.h"
#include "stats/stats.h"

// Both return false when out of memory.
bool why_collect(const struct session *session, struct stats *stats,
                 struct ebprof_profile *profile);
bool why_add_losses(const struct session *session, uint64_t early_calls,
                    struct ebprof_profile *profile);

#endif
