// Which rows have been seen to run beneath which. Shared by BPF and user space.
#ifndef EBPROF_BPF_WIRE_NESTING_H
#define EBPROF_BPF_WIRE_NESTING_H

#include "bpf/helpers/compiler.h"

// Rows that call each other in a circle all come to rest here.
enum { DEEPEST_LEVEL = 24 };

struct nesting {
    __u64 outer_rows;    // A Bloom filter of the rows that it has run beneath.
    __u32 level;         // More than that of any other row that has called it.
    __u32 was_disturbed; // Probes were hit beneath a call that was kept apart.
};

// A row's part of such a filter.
INLINE __u64 row_bits(__u32 row) {
    __u32 hash = row * 0x9e3779b1U;
    return 1ULL << (hash >> 26) | 1ULL << (hash >> 20 & 63);
}

// It is never wrong when it says no.
INLINE bool may_be_beneath(const struct nesting *inner, const struct nesting *outer,
                           __u32 outer_row) {
    return (inner->outer_rows & row_bits(outer_row)) == row_bits(outer_row) &&
           (inner->level > outer->level || inner->level == DEEPEST_LEVEL);
}

#endif
