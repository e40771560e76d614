// Choosing the functions that matter from a short CPU sample.
#ifndef EBPROF_FEATURE_HOT_CANDIDATES_H
#define EBPROF_FEATURE_HOT_CANDIDATES_H

#include "select/select.h"

struct hot_request {
    const struct address_space *const *spaces;
    size_t space_count;
    const struct patterns *excluded;
    size_t limit; // The most candidates to return.
    uint64_t duration_ns;
};

struct hot_function {
    struct code_location location;
    char *name;
    double self_percent;  // Of the samples, those taken in its own code.
    double total_percent; // Those with it on the stack.
};
struct hot_functions {
    struct hot_function *items;
    size_t count;
    double busy_cpus; // The targets' CPU time over the sample's duration.
};

// Samples with the software clock, and returns candidates, the most telling first. Fails with
// -ENODATA, and says what to do instead, when the targets were idle.
int hot_sample(const struct hot_request *request, struct hot_functions *found,
               struct ebprof_error *error);
void hot_functions_free(struct hot_functions *found);

#endif
