// The direct calls among one process's functions, explored as far as questions need.
#ifndef EBPROF_ANALYSIS_CALL_GRAPH_H
#define EBPROF_ANALYSIS_CALL_GRAPH_H

#include "analysis/routine.h"
#include "target/address_space.h"

struct call_graph;
struct node;

struct call_graph *call_graph_new(struct routines *routines, const struct address_space *space);
void call_graph_free(struct call_graph *graph);

// Returns 0; -EAGAIN if the clock passes the deadline, and the next call goes on from there; or
// -ENOMEM, as every later call does too.
int call_graph_explore(struct call_graph *graph, struct code_location location,
                       uint64_t deadline_ns, struct node **node);

// As space_resolve_slot(), but it asks the process only once.
struct code_location call_graph_resolve_slot(struct call_graph *graph, struct code_location slot);

// Of the function and all that it can reach. Crash reports, which never return, add only the traits
// that can take control past it.
unsigned node_traits(const struct node *node);

// Marks every function that can be reached from one. False when out of memory.
bool node_mark_reachable(struct node *node);
bool node_is_marked(const struct node *node);

#endif
