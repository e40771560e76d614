#include "arch/forwarding.h"

enum { MOST_INSTRUCTIONS = 16, REGISTER_BITS = 32 };

static uint32_t bit_of(unsigned number) {
    return number < REGISTER_BITS ? 1U << number : 0;
}

// An argument that has been moved may leave a copy behind, which the callee does not read.
static uint8_t first_argument_among(uint32_t registers, uint32_t moved) {
    registers = registers & moved ?: registers;
    for (unsigned number = 1; number <= REGISTER_ARGUMENTS; number++)
        if (registers & argument_registers(1U << (number - 1), false))
            return (uint8_t)number;
    return 0;
}

bool find_forwarding(struct object *object, elf_address function, struct forwarding *forwarding) {
    uint32_t holders[REGISTER_ARGUMENTS], moved = 0;
    for (unsigned i = 0; i < REGISTER_ARGUMENTS; i++)
        holders[i] = argument_registers(1U << i, false);
    struct decoder decoder = {.object = object};
    struct instruction *next = &forwarding->call;
    for (int count = 0;; count++, function = instruction_end(next)) {
        if (count == MOST_INSTRUCTIONS || !decode(&decoder, function, next))
            return false;
        if (next->flow != FLOW_NEXT)
            break;
        uint32_t written = instruction_effects(object, function).written;
        bool copies = next->copies && !next->has_memory && !next->has_immediate;
        uint32_t source = copies ? bit_of(next->source) : 0;
        for (unsigned i = 0; i < REGISTER_ARGUMENTS; i++)
            holders[i] = holders[i] & source ? holders[i] | written : holders[i] & ~written;
        moved |= written & argument_registers((1U << REGISTER_ARGUMENTS) - 1, false);
    }
    forwarding->arguments[0] = 0;
    for (unsigned i = 0; i < REGISTER_ARGUMENTS; i++)
        forwarding->arguments[i + 1] = first_argument_among(holders[i], moved);
    return next->flow == FLOW_CALL || next->flow == FLOW_CALL_SLOT || next->flow == FLOW_JUMP ||
           next->flow == FLOW_JUMP_SLOT;
}
