// How an object reaches code through the dynamic linker.
#ifndef EBPROF_BINARY_LINKING_H
#define EBPROF_BINARY_LINKING_H

#include "binary/object.h"

// A word that the loader fills with an address.
struct slot {
    elf_address address;
    const char *symbol; // Looked up by name; NULL when `target` says it all.
    elf_address target; // In this object; 0 if it is not defined here.
    bool ifunc;         // `target` is a resolver.
    bool got;           // In the global offset table, so the program never changes it.
};
struct slots {
    const struct slot *items;
    size_t count;
};

// By address. Relative relocations, packed ones too, are listed only if they point at code.
struct slots object_slots(struct object *object);
const struct slot *object_slot_at(struct object *object, elf_address address);

// Whether the object leaves this symbol for another to define.
bool object_imports(struct object *object, const char *raw_name);

// The libraries that it names, in order.
struct ebprof_strings object_needed(struct object *object);

bool object_in_plt(struct object *object, elf_address address);

// The address of the slot through which a PLT entry jumps; 0 if the code there is no such entry.
elf_address object_plt_word(struct object *object, elf_address entry);

#endif
