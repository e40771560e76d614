// What instructions do with the stack pointer (SP) and the frame pointer (FP).
#ifndef EBPROF_ARCH_STACK_H
#define EBPROF_ARCH_STACK_H

#include "arch/instruction.h"

bool stack_is_moved(struct effects effects);

// How much an instruction adds to SP. False if that is no constant.
bool stack_change(const struct instruction *instruction, int64_t *change);

// For an address that is counted from SP or FP after an instruction: which of them to count from
// before it, and how much further. `*change` starts as 0. False if neither will do.
bool stack_step_back(const struct instruction *instruction, struct effects effects, bool *from_fp,
                     int64_t *change);

// How far each is below the entry's SP.
struct stack_depth {
    int64_t sp, fp;
};
struct stack_depth stack_depth_after(const struct instruction *instruction,
                                     struct stack_depth depth);

enum { STACK_READS_RETURN = 1 << 0, STACK_SWITCHES = 1 << 1, STACK_WALKS = 1 << 2 };

// Finds the unusual things that a function does with its stack, which are the bits above. It starts
// as zeros, and is given every instruction in order.
struct stack_use {
    unsigned traits;
    int64_t depth;       // SP's distance from the entry's, going by the prologue alone.
    int64_t least_depth; // What it is sure to be within the body.
    bool past_prologue;
    bool has_frame_pointer, loads_fp, sizes_frame, realigns, saves_sp_in_frame, restores_sp;
    // A bit for each register that holds a value made from SP, a lower one, or ever did.
    uint32_t sp_copies, below_sp, once_sp_copies;
};

void stack_use_note(struct stack_use *use, struct object *object,
                    const struct instruction *instruction);
unsigned stack_use_traits(const struct stack_use *use);

#endif
