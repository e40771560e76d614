// The System V convention: up to two words go in registers, each by what it holds.
#include "arch/convention.h"

enum { WORD = 8, INTEGER_REGISTERS = 6, FLOAT_REGISTERS = 8, GO_FLOAT_REGISTERS = 15 };

struct classes {
    bool in_memory;
    bool is_integer[2], is_float[2];
};

static struct classes classify(const struct passing *passing) {
    struct classes classes = {.in_memory = passing->size > 2 * WORD};
    for (size_t i = 0; i < passing->count && !classes.in_memory; i++) {
        const struct scalar *scalar = &passing->scalars[i];
        // A long double, or a member of a packed struct.
        classes.in_memory = scalar->size > WORD || scalar->offset % scalar->size;
        (scalar->is_float ? classes.is_float : classes.is_integer)[scalar->offset >= WORD] = true;
    }
    return classes;
}

static bool is_lost(struct convention *convention, const struct passing *passing) {
    return convention->is_lost |=
           passing->is_unknown || (passing->is_irregular && !passing->by_reference &&
                                   (passing->size <= 2 * WORD || !passing->is_aggregate));
}

struct location convention_result(struct convention *convention, const struct passing *passing) {
    struct location location = {0};
    // These come back in the x87's registers.
    if (is_lost(convention, passing) || (passing->count && passing->scalars[0].size > WORD &&
                                         (passing->size == 2 * WORD || !passing->is_aggregate)))
        return location;
    struct classes classes = classify(passing);
    if (classes.in_memory || passing->by_reference)
        return convention_by_address(convention);
    for (unsigned word = 0, used = 0; word < 2; word++)
        if (classes.is_integer[word] || classes.is_float[word])
            location_add_register(&location, (uint64_t)word * WORD, WORD,
                                  classes.is_integer[word] ? result_register(used++, false)
                                                           : FLOAT_REGISTER);
    return location;
}

struct location convention_argument(struct convention *convention, const struct passing *passing) {
    struct location location = {0};
    if (is_lost(convention, passing))
        return location;
    if (passing->by_reference)
        return convention_by_address(convention);
    struct classes classes = classify(passing);
    struct convention after = *convention;
    for (unsigned word = 0; word < 2; word++) {
        if (classes.is_integer[word])
            location_add_register(&location, (uint64_t)word * WORD, WORD,
                                  argument_register(after.integers++, false));
        else if (classes.is_float[word] && ++after.floats)
            location_add_register(&location, (uint64_t)word * WORD, WORD, FLOAT_REGISTER);
    }
    if (classes.in_memory || after.integers > INTEGER_REGISTERS || after.floats > FLOAT_REGISTERS)
        return convention_on_stack(convention, passing->size, false);
    *convention = after;
    return location;
}

unsigned go_float_registers(void) {
    return GO_FLOAT_REGISTERS;
}
