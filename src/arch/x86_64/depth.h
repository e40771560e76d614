// Follows SP through code that has no unwind table.
#ifndef EBPROF_ARCH_X86_64_DEPTH_H
#define EBPROF_ARCH_X86_64_DEPTH_H

#include "analysis/body.h"

// A jump with more than the return address on the stack is no tail call, and a hook there would
// overwrite one of the function's own words. Corrects `leaves`, or sets the flaw. False when out of
// memory.
bool body_check_tail_jumps(struct body *body);

#endif
