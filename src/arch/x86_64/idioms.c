#include "arch/idioms.h"

#include "arch/x86_64/operands.h"

enum { ENTRIES_TRIED = 8 };

uint32_t argument_registers(uint32_t arguments, bool go) {
    static const uint8_t c_order[] = {GPR_DI, GPR_SI, GPR_DX, GPR_CX, GPR_R8, GPR_R9};
    static const uint8_t go_order[] = {GPR_AX, GPR_BX, GPR_CX,  GPR_DI, GPR_SI,
                                       GPR_R8, GPR_R9, GPR_R10, GPR_R11};
    uint32_t registers = 0;
    for (size_t i = 0; i < (go ? sizeof go_order : sizeof c_order); i++)
        if (arguments >> i & 1)
            registers |= 1U << (go ? go_order[i] : c_order[i]);
    return registers;
}

uint32_t result_registers(bool go) {
    return 1U << GPR_AX | (go ? 1U << GPR_BX : 0);
}

bool returns_from_signal(struct object *object, elf_address address) {
    enum { SYS_RT_SIGRETURN = 15 };
    struct decoder code = {.object = object};
    struct instruction first, second;
    return decode(&code, address, &first) && first.copies && first.immediate == SYS_RT_SIGRETURN &&
           decode(&code, instruction_end(&first), &second) && second.is_syscall;
}

bool pushes_label(const struct instruction *before, const struct instruction *push) {
    return push->operation == OP_PUSH &&
           (push->has_immediate || (before->takes_address && before->destination == push->source));
}

// The thunk calls past a trap for speculation, drops that return address, and returns.
bool jump_is_return(struct decoder *code, const struct instruction *jump) {
    struct instruction call, drop, last;
    return jump->flow == FLOW_JUMP && decode(code, jump->target, &call) && call.flow == FLOW_CALL &&
           decode(code, call.target, &drop) && drop.operation == OP_LEA &&
           drop.destination == GPR_SP && drop.base == GPR_SP && drop.displacement == 8 &&
           decode(code, instruction_end(&drop), &last) && last.flow == FLOW_RETURN;
}

// Every table has addresses, or distances of four bytes from its own.
bool jump_table_of(struct object *object, const struct instruction *jump,
                   struct jump_table *table) {
    (void)object, (void)jump, (void)table;
    return false;
}

static bool table_points_inside(struct object *object, elf_address table, bool relative,
                                const struct extent *extent) {
    for (size_t i = 0; i < ENTRIES_TRIED; i++) {
        int32_t distance = 0;
        elf_address target = 0;
        if (relative &&
            object_read(object, table + i * sizeof distance, &distance, sizeof distance))
            target = table + (uint64_t)(int64_t)distance;
        if (!relative)
            object_read(object, table + i * sizeof target, &target, sizeof target);
        if (target > extent->start && target < extent->end)
            return true;
    }
    return false;
}

// Compilers jump through a table of addresses, or add a distance from a table to the table's own
// address. Either way the table must be seen to point back into the function.
bool jump_is_switch(struct object *object, const struct instruction *jump) {
    const struct extent *extent = object_extent_at(object, jump->address);
    if (!extent || jump->address - extent->start > MAX_SWITCH_BYTES)
        return false;
    if (jump->has_memory && jump->target)
        return table_points_inside(object, jump->target, false, extent);
    bool has_table = false, has_address_table = false, is_sum = false;
    struct decoder code = {.object = object};
    struct instruction earlier;
    for (elf_address at = extent->start; at < jump->address && decode(&code, at, &earlier);
         at = instruction_end(&earlier)) {
        if (earlier.operation == OP_LEA && earlier.target) {
            has_table = has_table || table_points_inside(object, earlier.target, true, extent);
            has_address_table = object_facts(object)->go &&
                                table_points_inside(object, earlier.target, false, extent);
        }
        if (earlier.flow != FLOW_NEXT)
            is_sum = false;
        else if (earlier.destination == jump->source)
            is_sum = earlier.operation == OP_ADD && earlier.source != GPR_NONE;
    }
    return jump->has_memory ? has_address_table : has_table && is_sum;
}
