// Deadlines on the monotonic clock.
#ifndef EBPROF_CLI_TIMING_H
#define EBPROF_CLI_TIMING_H

#include <limits.h>

#include "base/clock.h"

#define NEVER UINT64_MAX

// A timeout for poll() that does not end before the deadline.
static inline int ms_until(uint64_t deadline_ns) {
    uint64_t now = clock_now_ns();
    uint64_t ms = deadline_ns > now ? (deadline_ns - now - 1) / NS_PER_MS + 1 : 0;
    return ms < INT_MAX ? (int)ms : INT_MAX;
}

#endif
