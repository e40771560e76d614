// What is kept of a thread's waits.
#ifndef EBPROF_BPF_CALLS_TIMELINE_H
#define EBPROF_BPF_CALLS_TIMELINE_H

#include "bpf/wire/causes.h"

// The waits of a thread, a goroutine or a fiber so far. A call's are the difference of two
// readings.
struct wait_clock {
    __u64 waited[CAUSES];
    __u64 owner;                // Names the goroutine, or is 0.
    __u64 left_at;              // When it was last taken off a thread.
    __u64 left_stack, left_row; // Where it was then.
    __u32 id;                   // 0 for a thread's first.
    __u32 is_followed;          // A switch that has a probe put it on this thread.
};

enum { RECENT_KERNEL_STACKS = 8 };

struct recent_kernel_stack {
    __u64 site, id, taken_at;
};

struct timeline {
    struct wait_clock clock;
    __u64 swapped_to; // The key of the context that `clock` is of, if swapcontext() came last.

    // Of the call that has just ended: all its waits, and those that its row does not have yet.
    __u32 has_waits, is_explained;
    __u64 waited[CAUSES], uncounted[CAUSES];

    struct wait wait;    // Under way, unless `start` is 0.
    __u64 woken_at;      // 0 until then.
    __u64 sampled_until; // 0 unless the wait is being sampled.
    __u32 row;           // The innermost under way.

    struct recent_kernel_stack recent[RECENT_KERNEL_STACKS];
    struct wait kept[KEPT_WAITS];
    __u32 lightest; // Of those, during a search.
};

#endif
