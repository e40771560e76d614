#ifndef EBPROF_ANALYSIS_BODY_EDGES_H
#define EBPROF_ANALYSIS_BODY_EDGES_H

#include "analysis/body.h"

struct addresses {
    elf_address *items;
    size_t count;
};

// Works out all but the `instruction` and `leaves` of a new body's vertices.
bool body_link(struct code_index *index, struct body *body, elf_address entry,
               const struct addresses *entered_otherwise);

// A jump with more than the return address on the stack is no tail call, and a uretprobe there
// would overwrite one of the function's own words. Corrects `leaves`, or sets the flaw. False when
// out of memory.
bool body_check_tail_jumps(struct body *body);

#endif
