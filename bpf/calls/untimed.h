// Counts the calls whose returns cannot be seen, and takes that back if they are seen after all.
#ifndef EBPROF_BPF_CALLS_UNTIMED_H
#define EBPROF_BPF_CALLS_UNTIMED_H

#include "bpf/calls/thread.h"

struct untimed_chain {
    __u64 first_key;
    __s64 change;
    __u32 loss;
};

static long untimed_step(__u32 round, struct untimed_chain *chain) {
    struct frame *frame = frame_find(tail_key(chain->first_key, round));
    if (!frame || !(frame->flags & FRAME_UNTIMED) != (chain->change > 0))
        return GO_ON;
    frame->flags ^= FRAME_UNTIMED;
    if (chain->change > 0)
        frame->loss = chain->loss;
    if (frame->flags & FRAME_COUNTED)
        count_untimed(frame->row, frame->epoch, frame->loss, chain->change);
    if (frame->heap_row)
        count_untimed(frame->heap_row, frame->epoch, frame->loss, chain->change);
    return GO_ON;
}

// Counts the calls at one position as untimed, or takes that back.
SHARED int set_untimed(struct frame *first, __u32 loss, __s64 change) {
    if (!first)
        return 0;
    struct untimed_chain chain = {first->key, change, loss};
    repeat(first->tail_calls + 1U, untimed_step, &chain);
    return 0;
}

#endif
