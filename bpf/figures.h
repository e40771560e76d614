// Adds finished calls to the histograms, the groups, the tree and each process's share.
#ifndef EBPROF_BPF_FIGURES_H
#define EBPROF_BPF_FIGURES_H

#include "bpf/thread.h"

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

// Adds a time or a size to a row's histogram, and returns its octave; null when there is no room.
INLINE struct octave *histogram_count(__u32 epoch_row, __u16 category, int hot, __u64 value) {
    __u32 bucket = bucket_index(value);
    struct octave_key key = {epoch_row, category, bucket >> BUCKET_BITS, hot ? own_shard() + 1 : 0};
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

// Counts the thread's `timing` as a call of a row.
INLINE int count_timing(struct thread *thread, struct frame *frame, __u32 row) {
    const struct timing *timing = &thread->timing;
    int has_fetch_args = settings.fetch_args && row == frame->row;
    struct octave *octave =
        histogram_count(EPOCH_ROW(frame->epoch, row), has_fetch_args ? frame->category : 0,
                        frame->flags & FRAME_HOT, timing->duration_ns);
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
        __sync_fetch_and_add(&octave->corrected_ns, frame->cost_ns);
    if (has_fetch_args && frame->value)
        __sync_fetch_and_add(&octave->value_sum, frame->value);
    if (settings.slow_ns && timing->duration_ns > settings.slow_ns)
        __sync_fetch_and_add(&octave->slow_calls, 1);
    return 1;
}

SHARED int count_call(struct thread *thread, struct frame *frame, __u32 row) {
    return thread && frame && count_timing(thread, frame, row);
}

SHARED int count_share(struct thread *thread, struct frame *frame) {
    if (!settings.shares || !thread || !frame)
        return 0;
    struct share_key key = {EPOCH_ROW(frame->epoch, frame->row), thread->pid};
    struct share *share = find_or_add(&shares, &key);
    if (!share) {
        count_loss(LOSS_SHARES_FULL);
        return 0;
    }
    const struct timing *timing = &thread->timing;
    if (!share->calls)
        read_process_comm(share->comm);
    __sync_fetch_and_add(&share->calls, 1);
    __sync_fetch_and_add(&share->total_ns, timing->duration_ns - timing->recursive_ns);
    __sync_fetch_and_add(&share->self_ns, timing->duration_ns - timing->callees_ns);
    return 0;
}

struct group_call {
    __u64 groups, duration_ns;
    struct octave_key member;
};

static long group_step(__u32 group, struct group_call *call) {
    struct counters *counts =
        counters_of(settings.first_group_row + group, call->member.epoch_row / MAX_ROWS);
    if (!counts || !(call->groups >> (group % MAX_GROUPS) & 1))
        return GO_ON;
    __sync_fetch_and_add(&counts->group_total_ns, call->duration_ns);
    if (!settings.fetch_args || call->member.category == CATEGORY_NONE)
        return GO_ON;
    call->member.octave = GROUP_TOTAL_OCTAVE + group;
    struct octave *total = find_or_add(&octaves, &call->member);
    if (total)
        __sync_fetch_and_add(&total->sum, call->duration_ns);
    else
        count_loss(LOSS_HISTOGRAMS_FULL);
    return GO_ON;
}

// A group's total takes only the calls that are inside no other member's.
INLINE void count_groups(const struct thread *thread, const struct frame *frame) {
    struct group_call call = {frame->groups & ~frame->outer_groups,
                              thread->timing.duration_ns,
                              {EPOCH_ROW(frame->epoch, frame->row), frame->category, 0, 0}};
    if (call.groups)
        repeat(settings.group_count, group_step, &call);
}

// Gives a new frame the node for its path. It has its caller's until then.
SHARED int join_tree(struct frame *frame) {
    if (!settings.tree || !frame)
        return 0;
    __u32 epoch_row = EPOCH_ROW(frame->epoch, frame->row);
    __u64 key = frame_key(frame->node, epoch_row);
    struct tree_node *node = frame->depth < MAX_TREE_DEPTH ? find_or_add(&tree_nodes, &key) : 0;
    if (!node) {
        count_loss(LOSS_TREE_FULL);
        return 0;
    }
    if (!node->epoch_row) {
        node->parent = frame->node;
        __asm__ volatile("" ::: "memory"); // Readers skip a node until it has a row.
        node->epoch_row = epoch_row;
    }
    frame->node = key;
    frame->depth++;
    frame->flags |= FRAME_NODE;
    return 0;
}

// A call without a node of its own leaves its self time with the nearest caller that has one.
INLINE void count_in_tree(const struct thread *thread, const struct frame *frame) {
    __u64 key = frame->node;
    struct tree_node *node = bpf_map_lookup_elem(&tree_nodes, &key);
    if (!node)
        return;
    const struct timing *timing = &thread->timing;
    __sync_fetch_and_add(&node->self_ns, timing->duration_ns - timing->callees_ns);
    if (frame->flags & FRAME_NODE) {
        __sync_fetch_and_add(&node->total_ns, timing->duration_ns);
        __sync_fetch_and_add(&node->calls, 1);
    }
}

// Whether this is one of the row's first calls, which are skipped. Counts it if so.
INLINE int is_warming_up(struct row *row, struct counters *counts) {
    if (!settings.warmup || (row->flags & ROW_CALIBRATION) ||
        row->warmup_tickets >= settings.warmup ||
        __sync_fetch_and_add(&row->warmup_tickets, 1) >= settings.warmup)
        return 0;
    __sync_fetch_and_add(&counts->warmup_calls, 1);
    return 1;
}

#endif
