// What happens at a point in the code: it may end or begin spans, be a mark, and be counted.
#ifndef EBPROF_BPF_PROBES_POINTS_H
#define EBPROF_BPF_PROBES_POINTS_H

#include "bpf/probes/handlers.h"

HASH_MAP(point_tables, __u32, struct point_table, 1); // By the ID of the probe.

// As a call that takes no time. The frame only carries its category and value.
SHARED int count_point(struct thread *thread, __u32 index, __u32 epoch, __u32 flags) {
    const struct row *row = row_at(index);
    if (!thread || !row)
        return 0;
    struct frame *frame = frame_claim(&thread->cursor, thread_span_key(&thread->cursor, MAX_SPANS));
    if (!frame) {
        count_untimed(index, epoch, LOSS_FRAMES_FULL, 1);
        return 0;
    }
    frame->row = index;
    frame->epoch = epoch;
    frame->flags = flags;
    frame->cost_ns = 0;
    thread->timing = (struct timing){0};
    thread->timeline.has_waits = 0;
    overlap_begin(row, frame);
    read_fetch_args(thread, frame, FETCH_FOR_BY, 0);
    if (count_call(thread, frame, index))
        count_share(thread, frame);
    drop_call_text(frame);
    frame_release(frame->key);
    if (row->flags & ROW_TELLS_END)
        send_event(thread, EVENT_CALL_END, index, thread->cursor.now = bpf_ktime_get_ns(), 0);
    return 0;
}

SHARED int pass_point(struct thread *thread, const struct probed_point *point) {
    struct row *row = thread && point ? row_at(point->row) : 0;
    if (!row || !is_counting(thread, row))
        return 0;
    thread->cursor.function = thread->cursor.ip - point->bytes;
    thread->fetched.set = point->fetch_set;
    thread->fetched.entry_identity = 0;
    if (skips_loops())
        note_skipped_loop(thread, innermost_call(thread));
    __u32 epoch = control.epoch, flags = count_entry(thread, point->row, row, epoch);
    if (flags & FRAME_COUNTED)
        count_point(thread, point->row, epoch, flags);
    return 0;
}

// The kernel allows too few call frames for a loop with a callback here.
INLINE void pass_points(struct thread *thread, const struct pt_regs *regs, __u32 probe_id,
                        __u32 probe_flags) {
    const struct point_table *table = bpf_map_lookup_elem(&point_tables, &probe_id);
    if (!table)
        return;
    place_cursor(thread, regs, probe_flags, regs_sp(regs));
    __u64 position = thread->cursor.position;
    thread->is_at_point = 1;
#pragma nounroll
    for (__u32 i = 0; i < MAX_POINTS_PER_PROBE && i < table->count; i++) {
        thread->cursor.position = position + table->points[i].distance;
        pass_point(thread, &table->points[i]);
    }
    thread->is_at_point = 0;
}

#endif
