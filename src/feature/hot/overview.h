// Tells where the sampled time went, before any function has been timed.
#ifndef EBPROF_FEATURE_HOT_OVERVIEW_H
#define EBPROF_FEATURE_HOT_OVERVIEW_H

#include "feature/hot/graph.h"
#include "session/journal.h"

// False when out of memory.
bool hot_tell_overview(struct journal *journal, const struct hot_graph *graph, double busy_cpus);

#endif
