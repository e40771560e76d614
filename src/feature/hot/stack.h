// From a sample to the functions on its stack.
#ifndef EBPROF_FEATURE_HOT_STACK_H
#define EBPROF_FEATURE_HOT_STACK_H

#include "kernel/sampler.h"
#include "target/address_space.h"

enum { HOT_MAX_DEPTH = 128 };

struct hot_stack {
    struct code_location functions[HOT_MAX_DEPTH]; // Their starts, innermost first.
    size_t depth;
    bool complete; // The last has no caller.
};

// Code that is no function (the vDSO, a PLT, a JIT's) is left out, and so counts for its caller.
void hot_stack_unwind(const struct address_space *space, const struct sample *sample,
                      struct hot_stack *stack);

#endif
