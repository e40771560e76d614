// Names frames. Each is looked up once, since snapshots come often and objects may be closed.
#ifndef EBPROF_STACKS_SYMBOLIZE_H
#define EBPROF_STACKS_SYMBOLIZE_H

#include "ebprof/profile.h"
#include "stacks/frame.h"

// Starts as zeros.
struct symbolizer {
    struct named_frame *table;
};

void symbolizer_clear(struct symbolizer *symbolizer);

// Appends the functions inlined at a frame, then the one that holds them. With no stack, it only
// remembers them. False when out of memory.
bool symbolize(struct symbolizer *symbolizer, const struct stack_frame *frame,
               struct ebprof_stack *stack);

#endif
