// The unwinder's maps. bpf/wire/unwind.h says what each holds.
#ifndef EBPROF_KERNEL_STACK_MAPS_H
#define EBPROF_KERNEL_STACK_MAPS_H

#include "bpf/wire/unwind.h"

#include "kernel/programs.h"

enum stack_map {
    STACK_MAP_PROCESSES,
    STACK_MAP_MAPPINGS,
    STACK_MAP_PAGES,
    STACK_MAP_FILES,
    STACK_MAP_UNREAD,
    STACK_MAP_CHUNKS,
};

// Before loading: sizes them for so many distinct stacks. With none they are not created.
void stack_maps_configure(struct programs *programs, uint32_t max_stacks);

bool stack_map_put(const struct programs *programs, enum stack_map map, const void *key,
                   const void *value);
bool stack_map_get(const struct programs *programs, enum stack_map map, const void *key,
                   void *value);
void stack_map_delete(const struct programs *programs, enum stack_map map, const void *key);
int stack_map_each(const struct programs *programs, enum stack_map map, map_visit_fn *visit,
                   void *context);

#endif
