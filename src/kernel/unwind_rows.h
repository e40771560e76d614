// Copies an object's frame rules into the unwinder's map.
#ifndef EBPROF_KERNEL_UNWIND_ROWS_H
#define EBPROF_KERNEL_UNWIND_ROWS_H

#include "target/address_space.h"

struct unwind_rows {
    elf_address first;
    uint32_t count;
    bool refused; // There was no room for them all, so there are none.
};

struct unwind_rows unwind_rows_load(int pages_fd, struct object *object, uint32_t number);

// Adds to a hash map that allocates on demand.
bool unwind_map_add(int map_fd, uint32_t table, uint32_t index, const void *value);

#endif
