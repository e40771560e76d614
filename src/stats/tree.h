// Orders the kernel's call-tree nodes, which name their parents by hash.
#ifndef EBPROF_STATS_TREE_H
#define EBPROF_STATS_TREE_H

#include "bpf/wire/core.h"
#include "ebprof/profile.h"

struct raw_node {
    uint64_t key;
    size_t function;
    struct tree_node stats;
};

struct raw_tree {
    struct raw_node *items;
    size_t count;
};

// For a sum of differences, which noise can take below zero.
static inline uint64_t not_negative(uint64_t sum) {
    return (int64_t)sum > 0 ? sum : 0;
}

// Sorts `raw`. False when out of memory.
bool tree_fill(struct raw_tree *raw, struct ebprof_profile *profile);

#endif
