// The maps in which the programs account for the heap. bpf/wire/heap.h says what they hold.
#ifndef EBPROF_KERNEL_HEAP_MAPS_H
#define EBPROF_KERNEL_HEAP_MAPS_H

#include "bpf/wire/heap.h"

#include "kernel/programs.h"

struct heap_limits {
    uint32_t blocks, sites;
};

// Before loading. Without this call, the heap's maps are not created.
void heap_maps_configure(struct programs *programs, struct heap_limits limits,
                         struct heap_settings settings);

// After loading: makes the sites that always exist. Returns 0 or a negative errno.
int heap_maps_start(const struct programs *programs);

// The gauges and losses, which both sides update. All zeros unless the heap is profiled.
struct heap_shared *heap_maps_shared(const struct programs *programs);

// Summed over the CPUs.
struct heap_counts heap_maps_counts(const struct programs *programs, uint32_t allocator);

// Each returns 0 or a negative errno.
int heap_maps_each_site(const struct programs *programs, map_visit_fn *visit, void *context);
int heap_maps_each_function(const struct programs *programs, map_visit_fn *visit, void *context);
int heap_maps_clear_functions(const struct programs *programs);
int heap_maps_delete_blocks(const struct programs *programs, map_visit_fn *is_dead, void *context);

// The same, only with `has_parts`.
int heap_maps_each_part(const struct programs *programs, map_visit_fn *visit, void *context);
int heap_maps_get_part(const struct programs *programs, uint64_t key, struct heap_part *part);
int heap_maps_get_link(const struct programs *programs, uint64_t key, struct heap_link *link);
int heap_maps_get_name(const struct programs *programs, uint64_t key, const struct heap_part *part,
                       struct category *name);
int heap_maps_delete_old_categories(const struct programs *programs);

#endif
