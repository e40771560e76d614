// Samples the targets for a second, into a call graph.
#ifndef EBPROF_FEATURE_HOT_SAMPLES_H
#define EBPROF_FEATURE_HOT_SAMPLES_H

#include "feature/hot/graph.h"
#include "session/session.h"

// `*busy_cpus` is the targets' CPU time over the sample's duration. Fails with -ENODATA, and says
// what to do instead, when they were idle.
int hot_sample(const struct session *session, struct hot_graph *graph, double *busy_cpus,
               struct ebprof_error *error);

#endif
