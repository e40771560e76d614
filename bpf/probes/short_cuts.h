// Short cuts for the commonest calls. Each call of a BPF function costs some ten nanoseconds where
// returns are mitigated.
#ifndef EBPROF_BPF_PROBES_SHORT_CUTS_H
#define EBPROF_BPF_PROBES_SHORT_CUTS_H

#include "bpf/probes/handlers.h"

INLINE int counts_only_times(const struct row *row) {
    return !has_more_than_sources() && !settings.shares && !settings.span_count &&
           !settings.warmup && (row->flags & ~(ROW_CALIBRATION | ROW_AT_SITES)) == ROW_TIMED;
}

// Ends a call that has nothing unusual about it. Returns whether it was one.
INLINE int leave_plain_call(struct thread *thread, struct frame *frame, __u64 cost_ns) {
    struct cursor *cursor = &thread->cursor;
    const struct row *row = row_at(frame->row);
    if (!row || !counts_only_times(row) || cursor->kind != STACK_THREAD ||
        cursor->thread_top != frame->key || frame->tail_calls ||
        (frame->flags & (FRAME_COUNTED | FRAME_UNTIMED | FRAME_READS_RESULT)) != FRAME_COUNTED ||
        frame->start < row->enabled_at || frame->epoch != control.epoch)
        return 0;
    thread->timing = open_calls_finish(cursor, frame);
    count_timing(thread, frame, frame->row);
    open_calls_pop(cursor, frame, cost_ns);
    return 1;
}

INLINE void read_instant_sources(struct thread *thread, struct frame *call, __u32 row,
                                 __u32 epoch) {
    call->row = row;
    call->epoch = epoch;
    call->flags = 0;
    read_fetch_args(thread, call, FETCH_FOR_BY, 0);
    if (call->flags & FRAME_READS_RESULT)
        read_fetch_args(thread, call, FETCH_FOR_BY, 1);
}

// Counts a call that begins and ends at the cursor, with no frame and no clock, unless it may
// continue another. Returns whether it did.
INLINE int count_instant_call(struct thread *thread, const struct probe *probe) {
    struct cursor *cursor = &thread->cursor;
    struct row *row = row_at(probe->row);
    __u32 epoch = control.epoch;
    struct counters *counts = counters_of(probe->row, epoch);
    if (!row || !counts || !counts_only_times(row) || !is_counting(thread, row) ||
        cursor->kind != STACK_THREAD || (probe->flags & PROBE_MAY_CONTINUE) || probe->points ||
        frame_find(key_here(cursor)))
        return 0;
    struct frame *call = &thread->instant_call;
    __u64 cost_ns = cost_of(probe)->hit_ns;
    if (settings.fetch_args) {
        read_instant_sources(thread, call, probe->row, epoch);
        cost_ns = take_cost(thread, cost_ns, probe->row);
    }
    struct frame *parent = innermost_call(thread);
    if (parent) {
        parent->cost_ns += cost_ns;
        note_nesting(row, parent);
    }
    __sync_fetch_and_add(&counts->entries, 1);
    counts->cost_ns += cost_of(probe)->hit_ns;
    struct octave *octave = histogram_count(EPOCH_ROW(epoch, probe->row),
                                            settings.fetch_args ? call->category : CATEGORY_NONE,
                                            counts->entries > HOT_ENTRIES, 0);
    if (!octave)
        __sync_fetch_and_add(&counts->untimed, 1);
    else if (settings.fetch_args && call->value)
        __sync_fetch_and_add(&octave->value_sum, call->value);
    return 1;
}

#endif
