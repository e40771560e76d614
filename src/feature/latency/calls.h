// The records of single calls and marks: told to listeners, and kept for a trace or as slow calls.
#ifndef EBPROF_FEATURE_LATENCY_CALLS_H
#define EBPROF_FEATURE_LATENCY_CALLS_H

#include "base/list.h"
#include "bpf/wire/core.h"
#include "feature/latency/parameters.h"
#include "session/session.h"
#include "stats/stats.h"

struct slow_events {
    struct slow_event *items;
    size_t count;
};

// Starts as zeros, but for the session.
struct calls {
    const struct session *session;
    LIST(struct event) recorded;
    LIST(struct slow_events) slow; // By row.
    struct known_parameters *known;
};

void calls_take(struct calls *calls, const struct event *raw, size_t size);

// Has the programs send the records that someone wants.
void calls_choose_events(const struct calls *calls);

// False when out of memory.
bool calls_fill(struct calls *calls, const struct stats *stats, struct ebprof_profile *profile);
void calls_clear(struct calls *calls);

#endif
