// Sequences of instructions that compilers and linkers write for a known purpose.
#ifndef EBPROF_ARCH_IDIOMS_H
#define EBPROF_ARCH_IDIOMS_H

#include "arch/instruction.h"

// How far into a function a jump table is looked for.
enum { MAX_SWITCH_BYTES = 1 << 16 };

bool returns_from_signal(struct object *object, elf_address address);

// Whether a return that follows these two instructions is a jump.
bool pushes_label(const struct instruction *before, const struct instruction *push);

// Whether a jump is really a return, as -mfunction-return=thunk writes it.
bool jump_is_return(struct decoder *code, const struct instruction *jump);

// Each entry is a distance from `origin`, or with no origin an address.
struct jump_table {
    elf_address address; // 0 if it is not known.
    elf_address origin;
    uint8_t entry_bytes, shift;
    bool is_signed;
};

// Whether an indirect jump goes through a table whose form only the code before it shows.
bool jump_table_of(struct object *object, const struct instruction *jump, struct jump_table *table);

// Whether an indirect jump goes through a table of places in its own function.
bool jump_is_switch(struct object *object, const struct instruction *jump);

#endif
