// The functions by which a thread leaves calls without returning from them: throws, panics and
// longjmp. While they all have probes, an open call that has met none of them is still under way.
#ifndef EBPROF_ANALYSIS_UNWINDERS_H
#define EBPROF_ANALYSIS_UNWINDERS_H

#include "analysis/process_traits.h"

struct unwinders {
    struct code_location *items;
    size_t count;
};

// Appends those that the process may use. False when out of memory.
bool unwinders_find(const struct address_space *space, struct unwinders *found);

// Whether the process has no other way to leave a call: 1 or 0. That takes a scan of all its code,
// so it is -EAGAIN if the clock passes the deadline first, and the next call goes on from there.
int unwinders_are_all_known(struct routines *routines, const struct address_space *space,
                            const struct process_traits *traits, uint64_t deadline_ns);

#endif
