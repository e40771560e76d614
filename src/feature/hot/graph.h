// Who called whom in the samples, and which functions are worth timing.
#ifndef EBPROF_FEATURE_HOT_GRAPH_H
#define EBPROF_FEATURE_HOT_GRAPH_H

#include "base/table.h"
#include "stacks/stacks.h"

struct hot_stack {
    struct code_location starts[STACK_MAX_DEPTH]; // Of its functions, innermost first.
    size_t depth;
    bool complete;    // The last has no caller.
    bool generated;   // Generated code or Python called the last, or was running if there is none.
    size_t hosted_at; // The place of that frame in the whole stack.
};

// A function of Python's, or generated code, with the samples in which it was running.
struct hot_hosted {
    uint64_t samples;
    UT_hash_handle hh;
    char name[];
};

struct hot_node {
    struct code_location location;
    const struct address_space *space; // One that maps it, or NULL.
    uint64_t self, total;              // Samples.
    uint64_t idle;                     // Those of `total` that were within a wait.
    bool blocked;                      // A thread slept in it or beneath it, or waited for input.

    // Set by hot_graph_score().
    bool lasting; // No sample shows that it ever returns, as with main or an event loop.
    bool waits;   // Timed, it would show mostly time with nothing to do.
    struct hot_node *wrapped; // The callee that has nearly all its time, if one has.
    double interest;          // In samples.

    uint64_t last_stack, recursive;
    bool is_known, is_wait;
    bool outermost, under_generated;
    struct hot_node *main_caller, *main_callee;
    uint64_t from_main_caller, in_main_callee;
    UT_hash_handle hh;
};

struct hot_graph {
    struct hot_node *nodes;
    struct hot_edge *edges;
    struct hot_hosted *hosted;
    uint64_t samples, generated, python; // The last two are sums over `hosted`.
};

// Waits come first. These are false when out of memory.
bool hot_graph_add_wait(struct hot_graph *graph, const struct hot_stack *stack);
bool hot_graph_add(struct hot_graph *graph, const struct hot_stack *stack, uint64_t samples);
bool hot_graph_add_hosted(struct hot_graph *graph, const char *name, uint64_t samples);
void hot_graph_score(struct hot_graph *graph);
void hot_graph_clear(struct hot_graph *graph);

bool in_c_library(const struct hot_node *node);

#endif
