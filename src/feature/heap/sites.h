// The allocation sites: their counters, whether they keep growing, and their place in a profile.
#ifndef EBPROF_FEATURE_HEAP_SITES_H
#define EBPROF_FEATURE_HEAP_SITES_H

#include "base/table.h"
#include "bpf/wire/heap.h"
#include "ebprof/profile.h"

struct known_site {
    uint64_t key;
    struct heap_site counted;
    struct heap_site dropped; // What a reset or an exec has taken off it.
    uint64_t highest_bytes;
    uint32_t highs, last_high; // How often it has passed its highest, and in which round.
    char *function;            // For the log, once the stack has been written there.
    UT_hash_handle hh;
};

// Starts as zeros.
struct heap_sites {
    struct known_site *table;
    uint32_t round;
};

// Finds or adds a site; NULL when out of memory.
struct known_site *heap_sites_get(struct heap_sites *sites, uint64_t key);
void heap_sites_clear(struct heap_sites *sites);

// Call it now and then, with fresh counters, while the targets allocate.
void heap_sites_watch_growth(struct heap_sites *sites);

// Live blocks are kept.
void heap_sites_reset(struct heap_sites *sites);

struct site_namer {
    // Appends nothing if the stack is unknown. False when out of memory.
    bool (*stack)(void *context, uint64_t id, struct ebprof_stack *stack);
    const char *(*allocator)(void *context, unsigned allocator);
    const char *(*label)(void *context, uint64_t key); // Only asked of a site that has one.
    void *context;
};

// Adds the sites to the heap, the weightiest first until they have `frames` frames in all. The
// rest become one site for each allocator. Returns how many those are, or -ENOMEM.
int64_t heap_sites_fill(const struct heap_sites *sites, const struct site_namer *namer,
                        size_t frames, uint64_t now_ns, struct ebprof_heap *heap);

#endif
