// Keeps the counters that --listen serves from falling, which Prometheus would read as a reset.
// A snapshot's can fall a little: a call stops being untimed if its return is seen after all, and
// self time is the difference of two sums that are read while they grow.
#ifndef EBPROF_CLI_RATCHET_H
#define EBPROF_CLI_RATCHET_H

#include "ebprof.h"

// Starts as zeros.
struct ratchet {
    struct peak *peaks;
    uint64_t started_unix_ns;
};

// Raises each counter of a snapshot to the most that it has been since the profile started, which a
// reset makes it do anew. False when out of memory.
bool ratchet_apply(struct ratchet *ratchet, struct ebprof_profile *profile);

void ratchet_clear(struct ratchet *ratchet);

#endif
