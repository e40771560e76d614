// Finds the one instruction that runs exactly when a line of source begins to.
#ifndef EBPROF_ANALYSIS_LINE_PLACE_H
#define EBPROF_ANALYSIS_LINE_PLACE_H

#include "analysis/body.h"
#include "binary/statements.h"

// Starts as zeros, but for the object. Neighbouring lines share what it has read.
struct line_finder {
    struct object *object;
    struct code_index *index;
    struct body body;
    const struct extent *read_around;
};

void line_finder_clear(struct line_finder *finder);

struct line_place {
    elf_address address;
    const char *why_none; // Such as "has no code"; NULL if it has a single place.
};

// `line` has all the statements of one line. False when out of memory.
bool line_finder_place(struct line_finder *finder, struct statements line,
                       struct line_place *place);

#endif
