// How much of a row's time ran side by side, on several threads.
//
// A row keeps the length of its longest chain of calls that follow one another. A call can follow
// the chain as it was at its entry, and whatever does not lengthen the chain has overlapped. That
// takes no count of open calls, which one that never returns would spoil.
#ifndef EBPROF_BPF_CALLS_OVERLAP_H
#define EBPROF_BPF_CALLS_OVERLAP_H

#include "bpf/calls/thread.h"

enum { CHAIN_RETRIES = 8 };

INLINE void overlap_begin(const struct row *row, struct frame *frame) {
    if (settings.has_root)
        frame->chain_ns = row->chain_ns;
}

// The part of the thread's `timing` that overlapped other calls of the frame's row.
INLINE __u64 overlap_end(const struct thread *thread, const struct frame *frame) {
    struct row *row = row_at(frame->row);
    if (!row)
        return 0;
    const struct timing *timing = &thread->timing;
    __u64 own_ns = time_less(timing->duration_ns, timing->recursive_ns);
    __u64 chain_ns = frame->chain_ns + timing->duration_ns;
    for (int i = 0; i < CHAIN_RETRIES; i++) {
        __u64 seen = *(volatile __u64 *)&row->chain_ns;
        if (seen >= chain_ns)
            break;
        if (__sync_val_compare_and_swap(&row->chain_ns, seen, chain_ns) == seen)
            return time_less(own_ns, chain_ns - seen);
    }
    return own_ns;
}

#endif
