// Chooses functions for a user who named none: those that matter, and can be afforded.
#ifndef EBPROF_API_PICK_H
#define EBPROF_API_PICK_H

#include "api/state.h"
#include "feature/hot/candidates.h"

struct pick {
    struct hot_functions candidates;
    LIST(uint32_t) rows; // For each candidate; NO_ROW if it was asked for anyway.
};

// Samples the CPU, and adds the candidates to the catalog.
int pick_candidates(struct ebprof *profiler, struct pick *pick, struct ebprof_error *error);

// With the candidates attached, tries them for a moment and drops all but the best.
int pick_settle(struct ebprof *profiler, const struct pick *pick, struct ebprof_error *error);

void pick_clear(struct pick *pick);

#endif
