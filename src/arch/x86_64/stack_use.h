// Finds the unusual things that a function does with its stack. Give it every instruction in order.
#ifndef EBPROF_ARCH_X86_64_STACK_USE_H
#define EBPROF_ARCH_X86_64_STACK_USE_H

#include "analysis/traits.h"
#include "arch/instruction.h"

// Starts as zeros.
struct stack_use {
    unsigned traits;
    int64_t depth;       // SP's distance from the entry's, going by the prologue alone.
    int64_t least_depth; // What it is sure to be within the body.
    bool past_prologue;
    bool has_frame_pointer, loads_bp, sizes_frame, realigns, saves_sp_in_frame, restores_sp;
    // A bit for each register that holds a value made from SP, a lower one, or ever did.
    uint16_t sp_copies, below_sp, once_sp_copies;
};

void stack_use_note(struct stack_use *use, struct object *object,
                    const struct instruction *instruction);
unsigned stack_use_traits(const struct stack_use *use);

#endif
