// AAPCS64: up to two words go in general registers, and up to four floats of one size in their own.
#include "arch/convention.h"

enum { WORD = 8, REGISTERS = 8, MOST_FLOATS = 4, RESULT_ADDRESS = 8, GO_FLOAT_REGISTERS = 16 };

// How many registers for floats it takes; 0 unless it is all floats of one size.
static unsigned floats_in(const struct passing *passing) {
    uint64_t size = passing->count ? passing->scalars[0].size : 1;
    for (size_t i = 0; i < passing->count; i++)
        if (!passing->scalars[i].is_float || passing->scalars[i].size != size)
            return 0;
    return passing->count && !passing->by_reference && !passing->is_irregular &&
                   passing->size <= MOST_FLOATS * size
               ? (unsigned)(passing->size / size)
               : 0;
}

static bool is_lost(struct convention *convention, const struct passing *passing) {
    return convention->is_lost |=
           passing->is_unknown ||
           (passing->is_irregular && !passing->by_reference &&
            passing->size <= (uint64_t)MOST_FLOATS * 2 * WORD && passing->count < MAX_SCALARS);
}

static bool is_by_address(const struct passing *passing) {
    return passing->by_reference || (passing->size > 2 * WORD && !floats_in(passing));
}

// A result's address has a register of its own, so it never moves the arguments.
struct location convention_result(struct convention *convention, const struct passing *passing) {
    struct convention own = *convention;
    if (!is_lost(&own, passing) && is_by_address(passing))
        return location_in_memory(RESULT_ADDRESS, 0, false);
    return convention_argument(&own, passing);
}

struct location convention_argument(struct convention *convention, const struct passing *passing) {
    struct location location = {0};
    if (is_lost(convention, passing))
        return location;
    if (is_by_address(passing))
        return convention_by_address(convention);
    unsigned floats = floats_in(passing), words = (unsigned)(passing->size + WORD - 1) / WORD;
    if (floats) {
        if ((convention->floats += floats) > REGISTERS)
            return convention_on_stack(convention, passing->size, false);
        location_add_register(&location, 0, passing->size, FLOAT_REGISTER);
        return location;
    }
    convention->integers += passing->alignment > WORD && convention->integers % 2;
    if (convention->integers + words > REGISTERS) {
        convention->integers = REGISTERS;
        return convention_on_stack(convention, passing->size, false);
    }
    for (unsigned word = 0; word < words; word++)
        location_add_register(&location, (uint64_t)word * WORD, WORD,
                              argument_register(convention->integers++, false));
    return location;
}

unsigned go_float_registers(void) {
    return GO_FLOAT_REGISTERS;
}
