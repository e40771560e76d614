// Names the arguments and the result that a slow call has kept from its registers.
#ifndef EBPROF_FETCH_ARGUMENTS_H
#define EBPROF_FETCH_ARGUMENTS_H

#include "fetch/compile.h"

struct named_argument {
    char *name;
    bool is_result;
    unsigned word; // Among the registers that hold arguments.
    struct fetch_step bits;
    struct fetch_format format;
};

struct named_arguments {
    struct named_argument *items;
    size_t count;
};

// Appends those that are numbers or pointers in the first `words` registers. False when out of
// memory.
bool named_arguments_read(struct code_location function, unsigned words,
                          struct named_arguments *arguments);
void named_arguments_clear(struct named_arguments *arguments);

// A new string for what its register held; NULL when out of memory.
char *named_argument_format(const struct named_argument *argument, uint64_t word);

#endif
