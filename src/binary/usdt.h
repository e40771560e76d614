// The static tracepoints (USDT probes) that an object's notes describe.
#ifndef EBPROF_BINARY_USDT_H
#define EBPROF_BINARY_USDT_H

#include "binary/object.h"

// One place of a probe, which may have several.
struct usdt_probe {
    elf_address address; // Only the note says that an instruction starts here.
    const char *provider, *name;
    const char *arguments; // Operands in the assembler's syntax, each after its size.
    // A counter that the kernel raises while there is a probe, and that the program may test. Both
    // are 0 without one, or if the note's cannot be trusted.
    elf_address semaphore;
    struct file_offset semaphore_offset;
    bool is_mapped_twice; // The semaphore's page is also in an earlier writable segment.
    const char *flaw;     // Why it must get no probe; or NULL.
};
struct usdt_probes {
    const struct usdt_probe *items;
    size_t count;
};

// By address.
struct usdt_probes object_usdt_probes(struct object *object);
const struct usdt_probe *object_usdt_at(struct object *object, elf_address address);

// See target/semaphores.h. The reason is a constant.
bool object_maps_semaphores_twice(struct object *object);
void object_refuse_semaphores_mapped_twice(struct object *object, const char *reason);

#endif
