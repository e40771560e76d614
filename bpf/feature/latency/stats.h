// Adds finished calls to the groups, the tree and each process's share.
#ifndef EBPROF_BPF_FEATURE_LATENCY_STATS_H
#define EBPROF_BPF_FEATURE_LATENCY_STATS_H

#include "bpf/calls/histograms.h"

SHARED int count_share(struct thread *thread, struct frame *frame) {
    if (!settings.shares || !thread || !frame)
        return 0;
    struct share_key key = {EPOCH_ROW(frame->epoch, frame->row), thread->pid, thread->is_disturbed};
    struct share *share = find_or_add(&shares, &key);
    if (!share) {
        count_loss(LOSS_SHARES_FULL);
        return 0;
    }
    const struct timing *timing = &thread->timing;
    if (!share->calls) {
        read_process_comm(share->comm);
        name_current_cgroup();
        share->cgroup = current_cgroup_id();
    }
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
                              {EPOCH_ROW(frame->epoch, frame->row), frame->category, 0, 0, 0}};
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
        barrier_release(); // Readers skip a node until it has a row.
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

#endif
