#include "arch/stack.h"

#include "arch/arm64/operands.h"

static bool adds(const struct instruction *instruction, enum gpr to, enum gpr from) {
    return instruction->operation == OP_ADD && instruction->destination == to &&
           instruction->source == from;
}

bool stack_change(const struct instruction *instruction, int64_t *change) {
    if (adds(instruction, GPR_SP, GPR_SP))
        *change = instruction->immediate;
    else if (instruction->base == GPR_SP && instruction->displacement)
        *change = instruction->displacement;
    else
        return false;
    return true;
}

bool stack_is_moved(struct effects effects) {
    return effects.written >> GPR_SP & 1;
}

bool stack_step_back(const struct instruction *instruction, struct effects effects, bool *from_fp,
                     int64_t *change) {
    if (*from_fp)
        return !(effects.written >> GPR_FP & 1);
    if (!adds(instruction, GPR_SP, GPR_FP))
        return !stack_is_moved(effects) || stack_change(instruction, change);
    *change = instruction->immediate;
    *from_fp = true;
    return true;
}

// A change by a variable amount is left out: it is undone in the same way, or through FP.
struct stack_depth stack_depth_after(const struct instruction *instruction,
                                     struct stack_depth depth) {
    int64_t change;
    if (stack_change(instruction, &change))
        depth.sp -= change;
    else if (adds(instruction, GPR_SP, GPR_FP))
        depth.sp = depth.fp - instruction->immediate;
    else if (adds(instruction, GPR_FP, GPR_SP))
        depth.fp = depth.sp - instruction->immediate;
    return depth;
}

static bool is_own_stack(const struct stack_use *use, unsigned gpr) {
    return gpr == GPR_SP || gpr == GPR_FP || (gpr != GPR_NONE && (use->sp_copies >> gpr & 1));
}

static void note_value(struct stack_use *use, unsigned gpr, bool is_own) {
    if (gpr == GPR_SP && !is_own)
        use->traits |= STACK_SWITCHES;
    else if (gpr < GPR_SP)
        use->sp_copies = (use->sp_copies & ~(1U << gpr)) | (uint32_t)is_own << gpr;
}

// Only switches are looked for, since the other traits matter only to the proof of a uretprobe. A
// function with a variable-length array sets SP too, but from SP itself or from its own frame.
void stack_use_note(struct stack_use *use, struct object *object,
                    const struct instruction *instruction) {
    (void)object;
    if (instruction->operation == OP_LOAD) {
        bool is_own = is_own_stack(use, instruction->base);
        note_value(use, instruction->destination, is_own);
        note_value(use, instruction->source, is_own);
    } else if (instruction->operation != OP_OTHER) {
        note_value(use, instruction->destination, is_own_stack(use, instruction->source));
    }
}

unsigned stack_use_traits(const struct stack_use *use) {
    return use->traits;
}
