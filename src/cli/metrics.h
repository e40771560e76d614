// --listen: a read-only server of /metrics and /debug/pprof. Its thread never touches the
// profiler: when a scrape finds the last rendering stale, it asks the run's thread for a new one.
#ifndef EBPROF_CLI_METRICS_H
#define EBPROF_CLI_METRICS_H

#include "request.h"

struct metrics;

// Close it even if this fails.
int metrics_open(const struct endpoint *endpoint, struct metrics **opened,
                 struct ebprof_error *error);

// With the port that was bound.
const char *metrics_url(const struct metrics *server);

// Readable when metrics_refresh() is wanted.
int metrics_fd(const struct metrics *server);
void metrics_refresh(struct metrics *server, struct ebprof *profiler,
                     const struct request *request);

// NULL is allowed.
void metrics_close(struct metrics *server);

#endif
