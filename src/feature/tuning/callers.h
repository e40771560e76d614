// The return addresses that the programs have seen some rows' calls have.
#ifndef EBPROF_FEATURE_TUNING_CALLERS_H
#define EBPROF_FEATURE_TUNING_CALLERS_H

#include "session/catalog.h"
#include "session/session.h"

struct caller {
    const struct probe_spec *spec;
    struct code_location return_address; // It has no object if no target has a file's code there.
    uint32_t calls;                      // Sampled.
};
struct callers_seen {
    struct caller *items;
    size_t count;
};

// Appends those that have no probe yet, of the rows for which `wanted` is set, in order of row.
// With several targets, one caller may be there at an address for each. False when out of memory.
bool callers_read(const struct session *session, const bool *wanted, struct callers_seen *callers);

#endif
