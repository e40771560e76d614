// Which calls --warmup skips: each row's first, or with a root, the first loops as wholes.
#ifndef EBPROF_BPF_FEATURE_LATENCY_WARMUP_H
#define EBPROF_BPF_FEATURE_LATENCY_WARMUP_H

#include "bpf/calls/thread.h"

INLINE int takes_warmup_ticket(struct row *row) {
    return row->warmup_tickets < settings.warmup &&
           __sync_fetch_and_add(&row->warmup_tickets, 1) < settings.warmup;
}

// Whether a call that begins now is skipped. Counts it if so.
INLINE int is_warming_up(const struct thread *thread, struct row *row, struct counters *counts) {
    if (!settings.warmup || (row->flags & ROW_CALIBRATION) ||
        !(settings.has_root ? !control.is_warm || thread->in_skipped_loop
                            : takes_warmup_ticket(row)))
        return 0;
    __sync_fetch_and_add(&counts->warmup_calls, 1);
    return 1;
}

// At an entry. A loop that another thread began during the warm-up is skipped to its end.
INLINE void note_skipped_loop(struct thread *thread, const struct frame *parent) {
    if (skips_loops())
        thread->in_skipped_loop = parent && (parent->flags & FRAME_IN_SKIPPED_LOOP);
}

INLINE int is_skipped_root(const struct row *row, const struct frame *frame) {
    return (row->flags & ROW_ROOT) &&
           (frame->flags & (FRAME_CALLEE | FRAME_COUNTED)) == FRAME_CALLEE;
}

INLINE void warmup_frame_opened(const struct thread *thread, const struct row *row,
                                struct frame *frame) {
    if (skips_loops() && (thread->in_skipped_loop || is_skipped_root(row, frame)))
        frame->flags |= FRAME_IN_SKIPPED_LOOP;
}

// A recursive root ends the warm-up only when its outermost call returns.
INLINE void warmup_frame_closed(const struct row *row, const struct frame *frame) {
    if (!skips_loops() || control.is_warm || !is_skipped_root(row, frame))
        return;
    const struct frame *parent = frame_find(frame->parent);
    if (__sync_fetch_and_add(&control.skipped_loops, 1) + 1 >= settings.warmup &&
        !(parent && (parent->flags & FRAME_IN_SKIPPED_LOOP)))
        control.is_warm = 1;
}

#endif
