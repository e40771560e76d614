// Where a function's parameters are at its first instruction, and its result at its return.
#ifndef EBPROF_FETCH_PARAMETERS_H
#define EBPROF_FETCH_PARAMETERS_H

#include "binary/variables.h"
#include "target/address_space.h"

// A location that cannot be relied on has no pieces.
struct parameters {
    struct signature signature;
    struct location result; // If in memory, at the address that its base held at the entry.
};

// Fails with -ESRCH if DWARF does not describe the function. The caller frees `*made`.
int parameters_read(struct code_location function, struct parameters **made,
                    struct ebprof_error *error);

#endif
