// What the files behind feature/heap/heap.h share.
#ifndef EBPROF_FEATURE_HEAP_STATE_H
#define EBPROF_FEATURE_HEAP_STATE_H

#include "feature/heap/allocators.h"
#include "feature/heap/heap.h"
#include "feature/heap/levels.h"
#include "feature/heap/mappings.h"
#include "feature/heap/outside.h"
#include "feature/heap/parts.h"
#include "kernel/heap_maps.h"

// A process whose blocks are still in the kernel's map.
struct ended_process {
    uint32_t serial;
    bool by_exec;
};

struct heap {
    const struct session *session;
    uint64_t absent_ns; // The time profiled before it was switched on.
    bool was_reset;
    const struct ebprof_options *options;
    struct heap_limits limits;
    struct allocators allocators;
    size_t warnings;

    struct heap_shared *shared; // From the start on.
    struct heap_log *log;

    struct heap_level levels[HEAP_WHOLE + 1];
    struct heap_counts before_reset[HEAP_MAX_ALLOCATORS];
    struct timeline timeline;
    struct heap_sites sites;
    struct heap_parts parts;
    struct heap_mappings mappings;
    uint64_t first_watch_ns, next_watch_ns, watched_allocations;
    uint64_t frozen_ns; // When the levels were last read, once the run is over.

    struct outside outside;
    uint64_t next_memory_ns;
    bool maps_address_space; // A program reserves or lays out its own, as a runtime's heap does.

    LIST(struct ended_process) ended;
    uint64_t exited_blocks, executed_blocks, next_sweep_ns;
};

// All since the start of the run.
struct heap_counts heap_read_counts(struct heap *heap, unsigned allocator);
struct heap_gauge *heap_gauge_of(struct heap *heap, unsigned allocator);
bool heap_read_sites(struct heap *heap);

// Clears the blocks of processes that have ended out of the kernel's map.
void heap_sweep(struct heap *heap);

// Reads how much memory a target has.
void heap_read_memory(struct heap *heap, const struct target *target);

// Reads the levels for the last time.
void heap_freeze(struct heap *heap);

// For the feature's table.
void heap_record(void *state, const struct event *event, size_t size);
void heap_upkeep(void *state);
void heap_switch_counting(void *state, bool on);
void heap_reset(void *state);
bool heap_add_losses(void *state, struct ebprof_profile *profile);
bool heap_collect(void *state, struct stats *stats, struct ebprof_profile *profile);

#endif
