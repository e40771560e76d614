// Choosing the functions that matter from a sampled call graph.
#ifndef EBPROF_FEATURE_HOT_CANDIDATES_H
#define EBPROF_FEATURE_HOT_CANDIDATES_H

#include "feature/hot/graph.h"
#include "select/select.h"

struct hot_function {
    struct code_location location;
    char *name;
    double self_percent;  // Of the samples, those taken in its own code.
    double total_percent; // Those with it on the stack.
    const struct hot_node *node;
};
struct hot_functions {
    struct hot_function *items;
    size_t count;
};

// Finds up to `limit` candidates, the most telling first. Fails with -ENODATA, and says what to do
// instead, when there is none. They point into the graph. Free them also after a failure.
int hot_choose(struct hot_graph *graph, const struct patterns *excluded, size_t limit,
               struct hot_functions *found, struct ebprof_error *error);
void hot_functions_free(struct hot_functions *found);

#endif
