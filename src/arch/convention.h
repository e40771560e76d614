// Where the C calling convention puts arguments and results.
#ifndef EBPROF_ARCH_CONVENTION_H
#define EBPROF_ARCH_CONVENTION_H

#include "arch/registers.h"

// Stands for any register that is not a general one.
enum { FLOAT_REGISTER = 1 << 10, MAX_SCALARS = 32 };

// A type, as far as calling conventions care.
struct passing {
    uint64_t size, alignment;
    bool is_aggregate;
    bool by_reference; // A C++ class that may not be copied as bytes.
    bool has_array;    // Of more than one element.
    bool is_unknown;   // Even its size, or whether it is passed by reference.
    bool is_irregular; // It has too many scalars, or something that is not listed.
    struct scalar {
        uint64_t offset, size;
        bool is_float;
    } scalars[MAX_SCALARS];
    size_t count;
};

// What earlier arguments have taken. It starts as zeros.
struct convention {
    unsigned integers, floats;
    uint64_t stack;
    bool is_lost, stack_is_lost; // Where later ones are is not known: at all, or on the stack.
};

// The result comes first. One in memory is at the address that its base held at the entry. A
// location with no pieces is not known.
struct location convention_result(struct convention *convention, const struct passing *passing);
struct location convention_argument(struct convention *convention, const struct passing *passing);

unsigned go_float_registers(void);

static inline struct location location_in_memory(int base, uint64_t offset, bool is_indirect) {
    return (struct location){{{0, TYPE_SIZE_LIMIT, base, (int64_t)offset, .in_memory = true,
                               .is_indirect = is_indirect}},
                             .count = 1};
}

static inline void location_add_register(struct location *location, uint64_t start, uint64_t size,
                                         int number) {
    if (location->count < MAX_PIECES)
        location->pieces[location->count++] = (struct piece){start, size, .base = number};
}

// Takes whole words of the stack. Whether a type wants an alignment of 16 cannot always be told.
static inline struct location convention_on_stack(struct convention *convention, uint64_t size,
                                                  bool is_indirect) {
    convention->stack_is_lost |= convention->stack % 16 && size % 16 == 0;
    uint64_t offset = (uint64_t)first_stack_argument(false) + convention->stack;
    convention->stack += (size + 7) & ~UINT64_C(7);
    return convention->stack_is_lost ? (struct location){0}
                                     : location_in_memory(sp_register(), offset, is_indirect);
}

// For what the caller keeps, and passes the address of.
static inline struct location convention_by_address(struct convention *convention) {
    int number = argument_register(convention->integers, false);
    convention->integers += number != NO_REGISTER;
    return number == NO_REGISTER ? convention_on_stack(convention, sizeof(uint64_t), true)
                                 : location_in_memory(number, 0, false);
}

#endif
