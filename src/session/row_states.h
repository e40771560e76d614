// Which rows count in the kernel as a change goes by, and the uprobes that they need.
#ifndef EBPROF_SESSION_ROW_STATES_H
#define EBPROF_SESSION_ROW_STATES_H

#include "session/catalog.h"
#include "session/scope.h"

struct row_state {
    bool active; // When the change began.
    bool enabled;
    bool lacks_exits; // The kernel may have no probes on them.
};

// Starts as zeros, but for the first two.
struct row_states {
    const struct catalog *catalog;
    struct backend *backend;
    struct row_state *items;
    size_t count;
};

// Stops all of them from counting, or those that are no longer active.
void row_states_disable(struct row_states *self, bool all);

// These begin a change, in this order. False when out of memory.
bool row_states_define(struct row_states *self);
bool row_states_want(const struct row_states *self, const struct plan *plan,
                     const struct scope *scope, const struct targets *targets, struct links *links);

// Once the change is live.
void row_states_enable(struct row_states *self);

#endif
