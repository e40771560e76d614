// A function's parameters and variables, as DWARF has them. They last until object_trim().
#ifndef EBPROF_BINARY_VARIABLES_H
#define EBPROF_BINARY_VARIABLES_H

#include "binary/types.h"

enum { NO_REGISTER = -1, MAX_PIECES = 16, MAX_VARIABLES = 64 };

// Some bytes of a variable. They are the sum of `base` and `addend`, or are in memory there.
struct piece {
    uint64_t start, size;
    int base; // A register's DWARF number, or NO_REGISTER.
    int64_t addend;
    bool is_in_object; // The addend is an ELF address.
    bool in_memory;
    bool is_indirect; // What is in memory there is only their address.
};

// With no pieces, it has been optimised out.
struct location {
    struct piece pieces[MAX_PIECES];
    size_t count;
    uint64_t size;      // Of its pieces, and of the gaps that DWARF gives between them.
    uint32_t mentioned; // A bit for each register in its expression, even one too complex to read.
    bool is_after_prologue; // So it does not hold at the function's entry, and has no pieces.
    bool is_listed;         // It changes within the function.
};

static inline bool location_uses_register(const struct location *location, int number) {
    for (size_t i = 0; i < location->count; i++)
        if (location->pieces[i].base == number)
            return true;
    return false;
}

struct variable {
    const char *name; // Empty if it has none.
    struct type type;
    struct location location;
    struct debug_entry entry;
};

enum language { LANGUAGE_C, LANGUAGE_CPP, LANGUAGE_RUST, LANGUAGE_GO, LANGUAGE_OTHER };

struct scope_variables {
    enum language language;
    struct variable items[MAX_VARIABLES];
    size_t count;
};

struct signature {
    struct scope_variables parameters; // In order, with their locations at the entry.
    struct type result;                // Go's first.
    bool is_by_gcc;
    bool is_optimised;       // If the compiler says so.
    bool has_own_convention; // The same.
    bool is_split;           // Its parameters are in a .dwo file that was not found.
    struct debug_entry entry;
};

// Of the function that starts at `address`. False if DWARF does not describe it.
bool object_signature(struct object *object, elf_address address, struct signature *signature);

// As its language would declare it, cut to fit.
void signature_spell(const struct signature *signature, char *text, size_t size);

// Those in scope at an address inside a function, innermost first. Where there are too many, only
// the one called `wanted` is sure to be there.
bool object_variables_at(struct object *object, elf_address address, const char *wanted,
                         struct scope_variables *variables);

#endif
