// The objects whose unwind rules the programs have, each under the number that its frames carry.
#ifndef EBPROF_STACKS_OBJECTS_H
#define EBPROF_STACKS_OBJECTS_H

#include "base/table.h"
#include "binary/code_layout.h"
#include "kernel/stack_maps.h"

struct numbered_object {
    struct object *object; // NULL once it has been closed.
    uint32_t number;
    uint64_t file_id;
    uint64_t shift; // An address less its offset in the file.
    elf_address first_row;
    uint32_t rows;
    bool is_interpreter;
    bool closing, in_stacks; // See stacks_forget().
    UT_hash_handle hh;
};

// Starts as zeros, but for the programs.
struct numbered_objects {
    const struct programs *programs;
    struct numbered_object *open;
    LIST(struct numbered_object *) by_number; // From 1; NULL where a number is free.
    uint64_t refusals;                        // Those whose rules found no room.
};

struct numbered_object *objects_find(const struct numbered_objects *objects,
                                     const struct object *object);

// Numbers an object and loads its rules, unless that has been done. NULL if it finds no room.
const struct numbered_object *objects_add(struct numbered_objects *objects, struct object *object);

// NULL if there is none.
struct numbered_object *objects_at(const struct numbered_objects *objects, uint64_t number);
struct numbered_object *objects_of_file(const struct numbered_objects *objects, uint64_t file_id);

// Takes its rules out. Its number is freed too, unless a stored stack has it.
void objects_close(struct numbered_objects *objects, struct numbered_object *numbered);
void objects_clear(struct numbered_objects *objects);

#endif
