// Code that must run without a trap: restartable sequences, and what lies between an exclusive load
// and its store. A probe there would make the thread try again for ever, or lose an update.
#ifndef EBPROF_BINARY_CRITICAL_H
#define EBPROF_BINARY_CRITICAL_H

#include "binary/object.h"

struct critical_section {
    struct extent code;
    elf_address restart; // Where the kernel sends a thread that it interrupts there; or 0.
};

// The section that an instruction belongs to, or NULL. The store that announces a restartable
// sequence to the kernel, just before it, counts as a part.
const struct critical_section *object_critical_section(struct object *object,
                                                       struct extent instruction);

#endif
