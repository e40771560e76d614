// Spans: from a call of one function to the next call of another, on one thread or goroutine.
#ifndef EBPROF_BPF_FEATURE_LATENCY_SPANS_H
#define EBPROF_BPF_FEATURE_LATENCY_SPANS_H

#include "bpf/feature/latency/events.h"
#include "bpf/feature/latency/stats.h"
#include "bpf/feature/latency/warmup.h"

struct span_edges {
    struct thread *thread;
    __u32 begun, ended;
};

INLINE __u64 span_key(const struct cursor *cursor, __u32 span) {
    return cursor->kind == STACK_GOROUTINE ? frame_key(cursor->stack, span)
                                           : thread_span_key(cursor, span);
}

// Go gives a dead goroutine's record to a new one, with a new ID. The ID follows the status, which
// is at one of two offsets by Go's version; where it is at the second, the first has a pointer.
INLINE __u64 goroutine_id(const struct thread *thread) {
    enum { FIRST_STATUS_OFFSET = 144 };
    if (thread->cursor.kind != STACK_GOROUTINE)
        return 0;
    __u64 status = thread->goroutine + FIRST_STATUS_OFFSET;
    return user_word(status + (user_word(status) % 8 ? 8 : 16));
}

SHARED int end_span(struct thread *thread, __u32 span) {
    struct frame *frame = thread ? frame_find(span_key(&thread->cursor, span)) : 0;
    if (!settings.span_count || !frame)
        return 0;
    struct row *row = row_at(frame->row);
    if (row && frame->start >= row->enabled_at && frame->epoch == control.epoch &&
        frame->position == goroutine_id(thread)) {
        frame->cost_ns = frame->tid == thread->cursor.tid ? thread->cost_ns - frame->cost_ns : 0;
        thread->timing = (struct timing){
            time_less(time_less(thread->cursor.now, frame->start), correction(frame->cost_ns)), 0,
            0};
        if (settings.causes)
            settle_causes(thread, frame);
        count_call(thread, frame, frame->row);
        count_share(thread, frame);
        if (is_wanted_as_slow(row, thread->timing.duration_ns)) {
            begin_work(thread);
            thread->walk.id = stack_of_caller(thread);
            end_work(thread);
            send_slow_call(thread, frame);
        }
    }
    drop_call_text(frame);
    frame_release(frame->key);
    return 0;
}

// A span that begins again before it has ended leaves the first one unfinished.
SHARED int begin_span(struct thread *thread, __u32 span) {
    __u32 index = settings.first_span_row + span, epoch = control.epoch;
    struct row *row = row_at(index);
    struct counters *counts = counters_of(index, epoch);
    if (!settings.span_count || !thread || !row || !counts || row->enabled_at == ROW_DISABLED ||
        is_warming_up(thread, row, counts))
        return 0;
    __sync_fetch_and_add(&counts->entries, 1);
    __u64 key = span_key(&thread->cursor, span);
    struct frame *frame = frame_find(key);
    if (!frame)
        frame = frame_claim(&thread->cursor, key);
    if (!frame) {
        __sync_fetch_and_add(&counts->untimed, 1);
        count_loss(LOSS_FRAMES_FULL);
        return 0;
    }
    thread->cursor.has_strays |= thread->cursor.kind == STACK_GOROUTINE;
    frame->position = goroutine_id(thread);
    frame->row = index;
    frame->epoch = epoch;
    frame->tid = thread->cursor.tid;
    frame->flags = counts->entries > HOT_ENTRIES ? FRAME_HOT : 0;
    frame->start = thread->cursor.now;
    frame->cost_ns = thread->cost_ns;
    overlap_begin(row, frame);
    read_clock(thread, frame);
    read_fetch_args(thread, frame, FETCH_FOR_SPANS + 2 * span, 0);
    if (settings.slow_ns)
        prepare_slow_call(thread, frame);
    return 0;
}

static long span_step(__u32 span, struct span_edges *edges) {
    if (edges->ended >> (span % MAX_SPANS) & 1)
        end_span(edges->thread, span);
    if (edges->begun >> (span % MAX_SPANS) & 1)
        begin_span(edges->thread, span);
    return GO_ON;
}

INLINE void pass_span_edges(struct thread *thread, const struct row *row) {
    struct span_edges edges = {thread, row->spans_begun, row->spans_ended};
    if (edges.begun | edges.ended)
        repeat(settings.span_count, span_step, &edges);
}

// When a thread ends, so that another with its ID finds none of them open.
INLINE void release_thread_spans(const struct thread *thread) {
    for (__u32 span = 0; span < MAX_SPANS && span < settings.span_count; span++)
        frame_release(thread_span_key(&thread->cursor, span));
}

#endif
