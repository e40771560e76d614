// Adds finished calls to their rows' histograms.
#ifndef EBPROF_BPF_CALLS_HISTOGRAMS_H
#define EBPROF_BPF_CALLS_HISTOGRAMS_H

#include "bpf/calls/nesting.h"
#include "bpf/calls/overlap.h"

// After this many entries on one CPU, a row's histograms are no longer shared between CPUs.
enum { HOT_ENTRIES = 256, MAX_RETRIES = 8 };

INLINE void raise_to(__u64 *word, __u64 value) {
    __u64 seen = *(volatile __u64 *)word;
    for (int i = 0; i < MAX_RETRIES && seen < value; i++) {
        __u64 before = __sync_val_compare_and_swap(word, seen, value);
        seen = before == seen ? value : before;
    }
}

INLINE struct octave *octave_for(struct octave_key *key) {
    struct octave *octave = bpf_map_lookup_elem(&octaves, key);
    if (octave)
        return octave;
    if (key->shard && sharded_octaves < settings.max_sharded_octaves) {
        __sync_fetch_and_add(&sharded_octaves, 1);
        octave = find_or_add(&octaves, key);
        if (octave)
            return octave;
    }
    key->shard = 0;
    return find_or_add(&octaves, key);
}

// Returns the value's octave; null when there is no room.
INLINE struct octave *count_in_octave(struct octave_key key, int hot, __u64 value) {
    __u32 bucket = bucket_index(value);
    key.octave = bucket >> BUCKET_BITS;
    key.shard = hot ? own_shard() + 1 : 0;
    struct octave *octave = octave_for(&key);
    if (!octave) {
        count_loss(LOSS_HISTOGRAMS_FULL);
        return 0;
    }
    raise_to(&octave->max, value);
    raise_to(&octave->inverted_min, ~value);
    if (value)
        __sync_fetch_and_add(&octave->sum, value);
    __sync_fetch_and_add(&octave->counts[bucket % BUCKETS_PER_OCTAVE], 1);
    return octave;
}

// Adds a time or a size to a row's histogram.
INLINE struct octave *histogram_count(__u32 epoch_row, __u16 category, int hot, __u64 value) {
    return count_in_octave((struct octave_key){.epoch_row = epoch_row, .category = category}, hot,
                           value);
}

SHARED int count_waits(struct octave *octave, const struct timeline *timeline) {
    for (int cause = FIRST_WAIT; octave && timeline && cause < CAUSES; cause++)
        if (timeline->uncounted[cause])
            __sync_fetch_and_add(&octave->waited[cause], timeline->uncounted[cause]);
    return 0;
}

SHARED int count_overlap(struct thread *thread, struct frame *frame, struct octave *octave) {
    __u64 overlapped_ns = settings.has_root && thread && frame ? overlap_end(thread, frame) : 0;
    if (overlapped_ns && octave)
        __sync_fetch_and_add(&octave->overlapped_ns, overlapped_ns);
    return 0;
}

// Counts the thread's `timing` as a call of a row.
INLINE int count_timing(struct thread *thread, struct frame *frame, __u32 row) {
    const struct timing *timing = &thread->timing;
    int has_fetch_args = settings.fetch_args && row == frame->row;
    thread->is_disturbed = is_disturbed(frame, row);
    struct octave_key key = {.epoch_row = EPOCH_ROW(frame->epoch, row),
                             .category = has_fetch_args ? frame->category : 0,
                             .disturbed = thread->is_disturbed};
    struct octave *octave = count_in_octave(key, frame->flags & FRAME_HOT, timing->duration_ns);
    if (!octave) {
        struct counters *counts = counters_of(row, frame->epoch);
        if (counts)
            __sync_fetch_and_add(&counts->untimed, 1);
        return 0;
    }
    octave->last = timing->duration_ns;
    octave->last_at = thread->cursor.now;
    if (timing->callees_ns)
        __sync_fetch_and_add(&octave->callees_ns, timing->callees_ns);
    if (timing->recursive_ns)
        __sync_fetch_and_add(&octave->recursive_ns, timing->recursive_ns);
    if (frame->cost_ns)
        __sync_fetch_and_add(&octave->beneath_ns, frame->cost_ns);
    if (settings.has_root && row == frame->row)
        count_overlap(thread, frame, octave);
    if (has_fetch_args && frame->value)
        __sync_fetch_and_add(&octave->value_sum, frame->value);
    if (settings.slow_ns && timing->duration_ns > settings.slow_ns)
        __sync_fetch_and_add(&octave->slow_calls, 1);
    if (settings.causes && thread->timeline.has_waits && row == frame->row)
        count_waits(octave, &thread->timeline);
    return 1;
}

SHARED int count_call(struct thread *thread, struct frame *frame, __u32 row) {
    return thread && frame && count_timing(thread, frame, row);
}

#endif
