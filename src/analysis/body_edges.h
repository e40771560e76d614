#ifndef EBPROF_ANALYSIS_BODY_EDGES_H
#define EBPROF_ANALYSIS_BODY_EDGES_H

#include "analysis/body.h"

struct addresses {
    elf_address *items;
    size_t count;
};

bool instruction_is_padding(struct object *object, const struct instruction *instruction);

// Sorts the steps of a new body, and works out all but their `instruction` and `leaves`.
bool body_link(struct code_index *index, struct body *body, elf_address entry,
               const struct addresses *entered_otherwise);

#endif
