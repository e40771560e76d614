// Memory by label, and by the categories of the functions that it was allocated inside.
#ifndef EBPROF_FEATURE_HEAP_PARTS_H
#define EBPROF_FEATURE_HEAP_PARTS_H

#include "base/table.h"
#include "bpf/wire/heap.h"
#include "feature/heap/allocators.h"
#include "session/session.h"

struct known_part {
    uint64_t key;
    char *name;
    char *function;             // NULL for a label.
    struct heap_amount dropped; // What an exec has taken off it.
    UT_hash_handle hh;
};

// Starts as zeros, but for the first three.
struct heap_parts {
    const struct session *session;
    const struct allocators *allocators;
    bool is_on;
    struct known_part *table;
};

// It lasts until the next reset. NULL for the key 0, for one that has gone, or when out of memory.
struct known_part *heap_parts_get(struct heap_parts *parts, uint64_t key);

// For a block that an exec has taken away.
void heap_parts_drop(struct heap_parts *parts, const struct heap_block *block);

// Labels keep their live blocks, and categories start afresh.
void heap_parts_reset(struct heap_parts *parts);
void heap_parts_clear(struct heap_parts *parts);

// False when out of memory.
bool heap_parts_fill(struct heap_parts *parts, struct ebprof_heap *heap);

#endif
