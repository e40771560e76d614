// The arguments of a USDT probe, which its note gives as operands in the assembler's syntax.
#ifndef EBPROF_ARCH_USDT_OPERANDS_H
#define EBPROF_ARCH_USDT_OPERANDS_H

#include "arch/registers.h"
#include "binary/usdt.h"

enum { MAX_OPERANDS = 12 };

// The sum of these parts, or what is in memory there.
struct fetch_operand {
    const char *unreadable; // A constant reason; or NULL.
    int base, index;        // DWARF numbers, or NO_REGISTER.
    unsigned scale;
    int64_t displacement;
    bool is_in_object; // The displacement is an ELF address, to which the load bias is added.
    bool in_memory;
    unsigned bytes, shift; // The shift is in bits, for the second byte of a register.
    bool is_signed;
};

// Returns how many there are.
size_t usdt_operands_of(struct object *object, const struct usdt_probe *probe,
                        struct fetch_operand operands[MAX_OPERANDS]);

// ---- What each architecture defines

// Sets all but the size and the sign. Returns why it cannot be read, or NULL.
const char *usdt_read_operand(struct object *object, const char *text,
                              struct fetch_operand *operand);

#define UNKNOWN_OPERAND "its note gives it in a form that ebprof does not know"

static inline bool operand_take(const char **at, char letter) {
    if (**at != letter)
        return false;
    ++*at;
    return true;
}

#endif
