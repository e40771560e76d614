#include "arch/idioms.h"

#include "arch/arm64/operands.h"

enum { SWITCH_BYTES = 16 * WORD_BYTES };

uint32_t argument_registers(uint32_t arguments, bool go) {
    return arguments & ((1U << (go ? GO_REGISTER_ARGUMENTS : REGISTER_ARGUMENTS)) - 1);
}

uint32_t result_registers(bool go) {
    return go ? 3 : 1;
}

bool returns_from_signal(struct object *object, elf_address address) {
    uint64_t code = 0;
    object_read(object, address, &code, sizeof code);
    return code == ARCH_SIGNAL_RETURN_CODE;
}

// A label in the link register makes a jump of `ret`.
bool pushes_label(const struct instruction *before, const struct instruction *push) {
    (void)before;
    return push->takes_address && push->destination == GPR_LINK;
}

bool jump_is_return(struct decoder *code, const struct instruction *jump) {
    (void)code, (void)jump;
    return false;
}

struct function_code {
    struct decoder code;
    elf_address start;
};

// The instruction that has just set a register, or 0. `address` moves to it.
static uint32_t recent_write(struct function_code *function, unsigned gpr, elf_address *address) {
    elf_address first = function->start;
    if (*address - first > SWITCH_BYTES)
        first = *address - SWITCH_BYTES;
    *address = last_write_to(&function->code, gpr, *address, first);
    return *address ? word_at(&function->code, *address) : 0;
}

// The address that a register holds, which may have been made outside a loop; 0 if it is unknown.
static elf_address address_in(struct function_code *function, unsigned gpr, elf_address address) {
    address = last_write_to(&function->code, gpr, address, function->start);
    uint32_t word = address ? word_at(&function->code, address) : 0;
    return is_adr(word) ? address_made(word, address)
           : word       ? completed_address(&function->code, address, function->start)
                        : 0;
}

static bool is_indexed_load(uint32_t word) {
    return matches(word, 0x3f200c00, 0x38200800) && bits_of(word, 23, 22);
}

// Compilers load a distance of one, two or four bytes, scale it, and add it to a label or to the
// table's own address:
//     ldrb w1, [x1, w0, uxtw];  adr x0, label;  add x1, x0, w1, sxtb #2;  br x1
bool jump_table_of(struct object *object, const struct instruction *jump,
                   struct jump_table *table) {
    const struct extent *extent =
        jump->flow == FLOW_JUMP_INDIRECT ? object_extent_at(object, jump->address) : NULL;
    if (!extent || jump->source == GPR_NONE)
        return false;
    struct function_code function = {{.object = object}, extent->start};
    elf_address sum_at = jump->address;
    uint32_t sum = recent_write(&function, jump->source, &sum_at);
    bool extends = matches(sum, 0xffe00000, 0x8b200000);
    if (!extends && !matches(sum, 0xffe00000, 0x8b000000))
        return false;
    elf_address load_at = sum_at, origin = address_in(&function, rn_of(sum), sum_at);
    uint32_t load = recent_write(&function, rm_of(sum), &load_at);
    if (!origin)
        return false;
    *table = (struct jump_table){
        .origin = origin,
        .entry_bytes = (uint8_t)(1 << bits_of(load, 31, 30)),
        .shift = (uint8_t)(extends ? bits_of(sum, 12, 10) : bits_of(sum, 15, 10)),
        .is_signed = bits_of(load, 23, 23) || (extends && bits_of(sum, 15, 15))};
    if (is_indexed_load(load))
        table->address = address_in(&function, rn_of(load), load_at);
    return table->address == origin || (origin > extent->start && origin < extent->end);
}

// Go's tables, and those of computed gotos, hold whole addresses.
static bool jumps_by_own_addresses(struct object *object, const struct instruction *jump,
                                   const struct extent *extent) {
    struct function_code function = {{.object = object}, extent->start};
    elf_address at = jump->address, first = 0;
    uint32_t load = recent_write(&function, jump->source, &at);
    elf_address table = is_indexed_load(load) ? address_in(&function, rn_of(load), at) : 0;
    return table && object_read(object, table, &first, sizeof first) && first > extent->start &&
           first < extent->end;
}

bool jump_is_switch(struct object *object, const struct instruction *jump) {
    const struct extent *extent = object_extent_at(object, jump->address);
    struct jump_table table;
    return extent && jump->source != GPR_NONE &&
           (jump_table_of(object, jump, &table) || jumps_by_own_addresses(object, jump, extent));
}
