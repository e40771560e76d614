// Reads the sources that --by and --value name.
#ifndef EBPROF_BPF_FEATURE_LATENCY_FETCH_ARGS_H
#define EBPROF_BPF_FEATURE_LATENCY_FETCH_ARGS_H

#include "bpf/calls/fetch.h"

// By frame key: the strings of open calls whose categories do not tell them, in case they turn out
// slow. Those of calls that never end are pushed out in time.
MAP(call_texts, BPF_MAP_TYPE_LRU_HASH, __u64, char[FETCH_TEXT_SIZE], 1, 0);

enum { LONGEST_USUAL_FETCH_NS = 1000 }; // Anything longer has met a fault or an interrupt.

// Keeps the text that was just read.
SHARED int keep_call_text(struct frame *frame) {
    struct thread *thread = bpf_task_storage_get(&threads, bpf_get_current_task_btf(), 0, 0);
    if (settings.slow_ns && settings.strings && thread && frame &&
        !bpf_map_update_elem(&call_texts, ON_STACK(frame->key), thread->fetched.shaper.input,
                             BPF_ANY))
        frame->flags |= FRAME_HAS_TEXT;
    return 0;
}

INLINE bool recall_call_text(const struct frame *frame, char *text) {
    const char *kept = settings.strings && (frame->flags & FRAME_HAS_TEXT)
                           ? bpf_map_lookup_elem(&call_texts, ON_STACK(frame->key))
                           : 0;
    return kept && bpf_probe_read_kernel(text, FETCH_TEXT_SIZE, kept) == 0;
}

INLINE void drop_call_text(const struct frame *frame) {
    if (settings.slow_ns && settings.strings && (frame->flags & FRAME_HAS_TEXT))
        bpf_map_delete_elem(&call_texts, ON_STACK(frame->key));
}

// Once the frame has its category.
INLINE void keep_category_key(struct thread *thread, struct frame *frame, __u32 kind, bool shapes) {
    frame->category_key = thread->fetched.number;
    if (!settings.slow_ns)
        return;
    frame->flags |= kind == FETCH_NUMBER ? FRAME_HAS_KEY : 0;
    if (kind >= FETCH_TERMINATED &&
        (frame->category == CATEGORY_OTHER || (shapes && frame->category >= CATEGORY_FIRST)))
        keep_call_text(frame);
}

INLINE void read_category(struct thread *thread, struct frame *frame, const struct fetch *by) {
    frame->category = fetch_category(thread, by, EPOCH_ROW(frame->epoch, frame->row));
    keep_category_key(thread, frame, by->kind, by->shapes);
}

// Sets the frame's category and value: those from the result at its exit, the others at its entry.
// `use` is that of its category, which that of its value follows.
SHARED int read_fetch_args(struct thread *thread, struct frame *frame, __u32 use, int at_exit) {
    if (!settings.fetch_args || !thread || !frame)
        return 0;
    if (!at_exit) {
        frame->category = frame->value = 0;
        frame->fetch_set = thread->fetched.set;
    }
    const struct fetch *by = fetch_for(frame->fetch_set, use);
    const struct fetch *value = fetch_for(frame->fetch_set, use + 1ULL);
    if (at_exit) {
        thread->fetched.kept = frame->kept;
    } else if ((by && by->at_exit) || (value && value->at_exit)) {
        frame->flags |= FRAME_READS_RESULT;
        frame->kept =
            saved_word(&thread->saved, (by ? by->kept_word : 0) | (value ? value->kept_word : 0));
    }
    by = by && by->at_exit == at_exit ? by : 0;
    value = value && value->at_exit == at_exit ? value : 0;
    if (!by && !value)
        return 0;
    // Numbers take much the same time at each hit, and less than two readings of the clock.
    bool has_text = by && by->kind >= FETCH_TERMINATED;
    __u64 began = has_text || is_sampled(thread) ? bpf_ktime_get_ns() : 0;
    if (value && take_steps(thread, value))
        count_loss(LOSS_VALUES);
    else if (value)
        frame->value = thread->fetched.number;
    if (by)
        read_category(thread, frame, by);
    __u64 ns = began ? bpf_ktime_get_ns() - began : thread->fetched.usual_ns;
    if (!has_text && ns < LONGEST_USUAL_FETCH_NS)
        thread->fetched.usual_ns = ns;
    thread->work_ns += ns;
    return 0;
}

#endif
