// Keeps up with the targets during a run: new code, new processes, holds and exits.
#ifndef EBPROF_API_WATCH_H
#define EBPROF_API_WATCH_H

#include "api/state.h"

// Takes a record from the ring of notices. The context is the profiler.
void watch_take_notice(const void *record, size_t size, void *context);

// Adds the processes that fit -a, --cgroup and --comm, without reading them.
int watch_take_census(struct ebprof *profiler, struct ebprof_error *error);

// Looks for changes that send no notice.
void watch_pulse(struct ebprof *profiler);

// Reads the targets that have changed, and moves the probes. What fails becomes a warning.
void watch_catch_up(struct ebprof *profiler);

// Reads a held process. Returns 1 once it has loaded what it starts with, and 0 before.
int watch_read_held(struct ebprof *profiler, const struct ptrace_stop *stop,
                    struct ebprof_error *error);

// Serves the holds that are waiting.
void watch_serve_holds(struct ebprof *profiler);

#endif
