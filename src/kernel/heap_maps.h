// The user-space side of bpf/heap_accounts.h.
#ifndef EBPROF_KERNEL_HEAP_MAPS_H
#define EBPROF_KERNEL_HEAP_MAPS_H

#include "bpf/wire/heap.h"
#include "kernel/programs.h"

struct heap_limits {
    uint32_t blocks, sites; // With 0 the heap's maps are not created.
    uint32_t stacks;        // The same for the unwinder's.
};

// Before loading.
void heap_maps_configure(struct programs *programs, struct heap_limits limits,
                         struct heap_settings settings);

struct heap_maps {
    int blocks, sites, counts, inside;
    struct heap_shared *shared;
    struct heap_counts *each_cpu;
    size_t cpus;
};

// After loading. Returns 0 or a negative errno.
int heap_maps_open(struct heap_maps *maps, struct programs *programs);
void heap_maps_close(struct heap_maps *maps);

// Summed over the CPUs.
struct heap_counts heap_maps_counts(const struct heap_maps *maps, uint32_t allocator);

struct bpf_object *heap_maps_program(struct programs *programs);

#endif
