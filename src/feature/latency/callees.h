// Times what the rows that are `with_callees` call. The code shows most of that, and probes on the
// calls through pointers show the rest.
#ifndef EBPROF_FEATURE_LATENCY_CALLEES_H
#define EBPROF_FEATURE_LATENCY_CALLEES_H

#include "session/session.h"
#include "session/targets.h"

struct call_edge {
    uint32_t caller, callee; // Rows.
};

struct pointer_site {
    struct code_location location; // Only compared, since its object may have been closed.
    uint32_t row;
    uint64_t hits; // Since it last led to a new function.
    bool is_quiet;
};

// Starts as zeros, but for the session.
struct callees {
    const struct session *session;
    bool is_used;
    LIST(struct call_edge) edges;
    LIST(uint32_t) borrowed; // The rows that are timed only as callees.
    LIST(struct pointer_site) sites;
    uint64_t next_reading_at;
};

void callees_clear(struct callees *callees);

// These three change the catalog, so not while the reconciler is busy. The first adds the callees
// that one process's code shows, and the second those that pointers have led to.
void callees_add_direct(struct callees *callees, const struct address_space *space);
void callees_learn(struct callees *callees);

// For a row that is no longer `with_callees`: stops timing those that nothing else needs.
void callees_release(struct callees *callees, uint32_t caller);

#endif
