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
    bool doubtful; // It may never return.
};
struct hot_functions {
    struct hot_function *items;
    size_t count;
};

// Finds up to `limit` candidates, the most telling first. They point into the graph. False when
// out of memory; free them also then.
bool hot_choose(struct hot_graph *graph, const struct patterns *excluded, size_t limit,
                struct hot_functions *found);
void hot_functions_free(struct hot_functions *found);

#endif
