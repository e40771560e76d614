// What the files behind api/heap.h share.
#ifndef EBPROF_API_HEAP_STATE_H
#define EBPROF_API_HEAP_STATE_H

#include "api/heap.h"
#include "feature/heap/allocators.h"
#include "feature/heap/levels.h"
#include "feature/heap/mappings.h"
#include "kernel/heap_maps.h"
#include "kernel/unwind.h"
#include "stacks/symbolize.h"

// A process whose blocks are still in the kernel's map.
struct ended_process {
    uint32_t serial;
    bool by_exec;
};

struct heap_profiler {
    const struct ebprof_options *options;
    struct heap_limits limits;
    struct allocators allocators;
    struct allocator_functions functions;
    LIST(struct object *) searched;
    LIST(char *) warnings;

    struct programs *programs;
    struct unwinder *unwinder;
    struct symbolizer *symbolizer;
    struct raw_stack raw_stack;
    struct heap_maps maps; // Its `shared` is NULL unless the heap is being profiled.
    struct heap_log *log;

    struct heap_level levels[HEAP_WHOLE + 1];
    struct heap_counts before_reset[HEAP_MAX_ALLOCATORS];
    struct timeline timeline;
    struct heap_sites sites;
    struct heap_mappings mappings;
    uint64_t first_watch_ns, next_watch_ns, watched_allocations;
    uint64_t frozen_ns; // When the levels were last read, once the run is over.

    LIST(struct ended_process) ended;
    uint64_t exited_blocks, executed_blocks, next_sweep_ns;
};

// All since the start of the run.
struct heap_counts heap_read_counts(struct heap_profiler *heap, unsigned allocator);
struct heap_gauge *heap_gauge_of(struct heap_profiler *heap, unsigned allocator);
bool heap_read_sites(struct heap_profiler *heap);

// Clears the blocks of processes that have ended out of the kernel's map.
void heap_sweep(struct heap_profiler *heap);

#endif
