#include "arch/stack.h"

#include "arch/x86_64/operands.h"
#include "binary/frames.h"

bool stack_change(const struct instruction *instruction, int64_t *change) {
    bool to_sp = instruction->destination == GPR_SP;
    if (instruction->operation == OP_PUSH && instruction->source != GPR_NONE)
        *change = -8;
    else if (instruction->operation == OP_POP && instruction->destination != GPR_NONE && !to_sp)
        *change = 8;
    else if (to_sp && instruction->has_immediate && instruction->operation == OP_ADD)
        *change = instruction->immediate;
    else if (to_sp && instruction->has_immediate && instruction->operation == OP_SUB)
        *change = -instruction->immediate;
    else if (to_sp && instruction->operation == OP_LEA && instruction->base == GPR_SP)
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
    bool to_sp = instruction->destination == GPR_SP;
    if (*from_fp)
        return !(effects.written >> GPR_BP & 1);
    if (instruction->operation == OP_LEAVE)
        *change = 8;
    else if (to_sp && instruction->takes_address && instruction->base == GPR_BP)
        *change = instruction->displacement;
    else if (!(to_sp && instruction->copies && instruction->source == GPR_BP))
        return !stack_is_moved(effects) || stack_change(instruction, change);
    *from_fp = true;
    return true;
}

// A change by a variable amount is left out: it is undone through BP.
struct stack_depth stack_depth_after(const struct instruction *instruction,
                                     struct stack_depth depth) {
    enum operation operation = instruction->operation;
    bool to_sp = instruction->destination == GPR_SP;
    if (operation == OP_PUSH)
        depth.sp += 8;
    else if (operation == OP_POP)
        depth.sp -= 8;
    else if (operation == OP_LEAVE)
        depth.sp = depth.fp - 8;
    else if (to_sp && operation == OP_SUB)
        depth.sp += instruction->immediate;
    else if (to_sp && operation == OP_ADD)
        depth.sp -= instruction->immediate;
    else if (to_sp && operation == OP_LEA)
        depth.sp = (instruction->base == GPR_BP ? depth.fp : depth.sp) - instruction->displacement;
    else if (to_sp && instruction->source == GPR_BP)
        depth.sp = depth.fp;
    else if (operation == OP_MOVE && instruction->destination == GPR_BP &&
             instruction->source == GPR_SP)
        depth.fp = depth.sp;
    return depth;
}

static bool touches_return_address(const struct stack_use *use, struct object *object,
                                   const struct instruction *instruction) {
    bool pops = instruction->operation == OP_POP;
    int base = pops ? GPR_SP : instruction->base;
    int64_t offset = pops ? 0 : instruction->displacement;
    if (base == GPR_BP)
        return offset == 8 && use->has_frame_pointer &&
               object_frame_rule(object, instruction->address).base != FRAME_SP;
    // The tables are slow to read, and only three offsets can be the one: that before the prologue
    // or after the epilogue, that within the body, and that among pushes and pops.
    enum { SAVED_REGISTER_BYTES = 56 };
    if (base != GPR_SP || offset < 0 || offset % 8 ||
        (offset > SAVED_REGISTER_BYTES && offset < use->least_depth))
        return false;
    struct frame_rule rule = object_frame_rule(object, instruction->address);
    if (rule.base == FRAME_UNKNOWN)
        return pops ? use->depth == 0 : offset == use->depth;
    return rule.base == FRAME_SP && offset == rule.offset - 8;
}

static bool has_register(uint32_t set, unsigned gpr) {
    return set >> gpr & 1;
}

static void note_constant_change(struct stack_use *use, const struct instruction *instruction) {
    int64_t growth =
        instruction->operation == OP_SUB ? instruction->immediate : -instruction->immediate;
    if (growth <= 0)
        return;
    // An array whose size the compiler has worked out: SP is saved first.
    use->sizes_frame |= use->saves_sp_in_frame || (use->sp_copies & ~(1U << GPR_BP));
    if (use->past_prologue)
        return;
    use->depth += growth;
    // What comes later may be a call's arguments, and so may the last word of this.
    if (!use->least_depth)
        use->least_depth = use->depth - 8;
}

// SP is set from a register, or from a word of the frame.
static void note_restore(struct stack_use *use, struct object *object,
                         const struct instruction *instruction, unsigned from) {
    enum frame_base base = object_frame_rule(object, instruction->address).base;
    bool has_frame = use->has_frame_pointer || base == FRAME_FP || base == FRAME_FP_SAVED;
    if (from == GPR_BP) {
        if (!has_frame && use->loads_fp && !has_register(use->once_sp_copies, GPR_BP))
            use->traits |= STACK_SWITCHES;
    } else if (has_register(use->sp_copies, from)) {
        use->sizes_frame |= has_register(use->below_sp, from) || instruction->displacement < 0;
    } else if (has_frame) {
        use->restores_sp = true;
    } else {
        use->traits |= STACK_SWITCHES;
    }
}

// gcc drops a call's arguments with any register or word that happens to hold the right address.
static bool drops_known_amount(struct object *object, const struct instruction *instruction) {
    struct frame_rule before = object_frame_rule(object, instruction->address);
    struct frame_rule after = object_frame_rule(object, instruction_end(instruction));
    return before.base == FRAME_SP && after.base == FRAME_SP && after.offset < before.offset;
}

static void note_write_to_sp(struct stack_use *use, struct object *object,
                             const struct instruction *instruction) {
    enum operation operation = instruction->operation;
    unsigned base = instruction->base;
    // clang reaches a realigned frame that also has an array through BX.
    bool in_frame = base == GPR_BP || (base == GPR_BX && has_register(use->once_sp_copies, base));
    if (instruction->has_immediate && operation != OP_MOVE) {
        note_constant_change(use, instruction);
    } else if (operation == OP_ADD || operation == OP_SUB) {
        use->sizes_frame = true;
    } else if (drops_known_amount(object, instruction)) {
        return;
    } else if (operation == OP_LEA && (base == GPR_BP || has_register(use->sp_copies, base))) {
        note_restore(use, object, instruction, base);
    } else if (operation == OP_LEA) {
        // Other than from SP, only the epilogue of a function that realigns its stack does this.
        if (base != GPR_SP && !(use->realigns && use->has_frame_pointer))
            use->traits |= STACK_SWITCHES;
    } else if (operation != OP_MOVE || (instruction->has_memory && !in_frame)) {
        use->traits |= STACK_SWITCHES;
    } else {
        note_restore(use, object, instruction, instruction->source);
    }
}

// Keeps track of the registers that hold SP, or an address just below it, for a new array.
static void note_write_to_register(struct stack_use *use, const struct instruction *instruction) {
    enum operation operation = instruction->operation;
    uint32_t written = 1U << instruction->destination;
    if (operation == OP_ADD || operation == OP_SUB) {
        if ((use->sp_copies & written) && (operation == OP_SUB || instruction->immediate <= 0))
            use->below_sp |= written;
        return;
    }
    unsigned from = operation == OP_LEA    ? instruction->base
                    : operation == OP_MOVE ? instruction->source
                                           : GPR_NONE;
    bool is_copy = from == GPR_SP || (from != GPR_BP && has_register(use->sp_copies, from));
    bool is_below = has_register(use->below_sp, from) || instruction->displacement < 0;
    use->loads_fp |= instruction->destination == GPR_BP && operation == OP_MOVE && !is_copy;
    use->once_sp_copies |= is_copy ? written : 0;
    if (operation == OP_XCHG)
        written |= (1U << instruction->source) & ~(1U << GPR_NONE);
    use->sp_copies &= ~written;
    use->below_sp &= ~written;
    if (is_copy && instruction->displacement <= 0) {
        use->sp_copies |= written;
        use->below_sp |= is_below ? written : 0;
    }
}

void stack_use_note(struct stack_use *use, struct object *object,
                    const struct instruction *instruction) {
    enum operation operation = instruction->operation;
    if (touches_return_address(use, object, instruction))
        use->traits |= STACK_READS_RETURN;
    if (operation == OP_PUSH && !use->past_prologue)
        use->depth += 8;
    if (flow_is_call(instruction->flow)) {
        use->past_prologue |= use->depth != 0;
        use->sp_copies &= ~(1U << GPR_AX);
    }

    if (instruction->destination == GPR_SP ||
        (operation == OP_XCHG && instruction->source == GPR_SP))
        note_write_to_sp(use, object, instruction);
    else if (operation == OP_LEAVE && use->loads_fp)
        note_restore(use, object, instruction, GPR_BP);
    else if (instruction->destination != GPR_NONE)
        note_write_to_register(use, instruction);
    else if (operation == OP_MOVE && instruction->source == GPR_SP)
        use->saves_sp_in_frame |= instruction->base == GPR_BP;

    if (operation == OP_MOVE && instruction->source == GPR_SP && instruction->destination == GPR_BP)
        use->has_frame_pointer |= use->depth == 8 || use->realigns;
    else if (operation == OP_LEA && instruction->base == GPR_SP &&
             instruction->destination != GPR_SP && use->depth + 8 == instruction->displacement &&
             use->depth <= 8)
        use->realigns = true;

    // Reading the saved frame pointer, or handing on its own, is how a function walks its callers.
    if (use->has_frame_pointer && operation == OP_MOVE && instruction->destination != GPR_SP &&
        (instruction->source == GPR_BP ||
         (instruction->destination != GPR_NONE && instruction->base == GPR_BP &&
          instruction->displacement == 0)) &&
        object_frame_rule(object, instruction->address).base != FRAME_SP)
        use->traits |= STACK_WALKS;
}

unsigned stack_use_traits(const struct stack_use *use) {
    // A function with a variable-length array also sets SP from a register or its own frame.
    return use->traits | (use->restores_sp && !use->sizes_frame ? STACK_SWITCHES : 0);
}
