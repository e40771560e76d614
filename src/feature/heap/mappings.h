// The books of mmap, mremap and munmap, kept from their events as BPF keeps those of blocks.
#ifndef EBPROF_FEATURE_HEAP_MAPPINGS_H
#define EBPROF_FEATURE_HEAP_MAPPINGS_H

#include "feature/heap/sites.h"

struct mapped_process;

// Starts as zeros, but for the first three members.
struct heap_mappings {
    struct heap_sites *sites;
    void (*tell)(const struct heap_record *record, void *context); // Hears of it as of a block.
    void *context;

    struct heap_counts counts;
    struct heap_gauge gauge;
    struct ebprof_histogram sizes, lifetimes;
    struct mapped_process *processes;
};

// Takes an event from HEAP_MAPPED on. `own` is false for a call that the C library or an allocator
// has made. False when out of memory.
bool heap_mappings_take(struct heap_mappings *mappings, const struct heap_record *record, bool own);

void heap_mappings_clear(struct heap_mappings *mappings);

#endif
