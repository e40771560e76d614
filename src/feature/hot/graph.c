#include "feature/hot/graph.h"

#include <math.h>
#include <string.h>

#include "base/counter.h"
#include "base/text.h"
#include "feature/hot/waits.h"

struct hot_edge {
    struct call {
        struct hot_node *caller, *callee;
    } call;
    uint64_t samples;
    UT_hash_handle hh;
};

static bool count_call(struct hot_graph *graph, struct call call, uint64_t samples) {
    struct hot_edge *edge = table_find_or_add(graph->edges, call, call);
    if (edge)
        edge->samples += samples;
    return edge != NULL;
}

static struct hot_node *node_at(struct hot_graph *graph, struct code_location location) {
    struct hot_node *node = table_find_or_add(graph->nodes, location, location);
    if (node && !node->is_known) {
        node->is_known = true;
        node->is_wait = is_known_wait(location);
    }
    return node;
}

bool hot_graph_add_wait(struct hot_graph *graph, const struct hot_stack *stack) {
    for (size_t i = 0; i < stack->depth; i++) {
        struct hot_node *node = node_at(graph, stack->starts[i]);
        if (!node)
            return false;
        node->blocked = true;
        node->is_wait |= i == 0;
    }
    return true;
}

// A function counts once in a sample, at its outermost call.
bool hot_graph_add(struct hot_graph *graph, const struct hot_stack *stack, uint64_t samples) {
    graph->samples += samples;
    struct hot_node *nodes[STACK_MAX_DEPTH], *caller = NULL;
    bool in_wait = false;
    for (size_t i = 0; i < stack->depth; i++) {
        if (!(nodes[i] = node_at(graph, stack->starts[i])))
            return false;
        in_wait |= nodes[i]->is_wait;
    }
    for (size_t i = stack->depth; i-- > 0;) {
        struct hot_node *node = nodes[i];
        node->under_generated |= !caller && stack->generated;
        node->outermost |= !caller && stack->complete;
        node->self += i == 0 ? samples : 0;
        if (node->last_stack == graph->samples) {
            node->recursive += samples;
        } else {
            node->last_stack = graph->samples;
            node->total += samples;
            node->idle += in_wait ? samples : 0;
            if (caller && !count_call(graph, (struct call){caller, node}, samples))
                return false;
        }
        caller = node;
    }
    return true;
}

bool in_c_library(const struct hot_node *node) {
    const char *soname = object_facts(node->location.object)->soname;
    return soname &&
           (text_starts_with(soname, "libc.so") || text_starts_with(soname, "libpthread"));
}

// It starts threads or goroutines, so each of its callees lasts, however many it has.
static bool starts_threads(const struct hot_node *node) {
    return node->outermost ||
           (node->main_caller && node->main_caller->outermost && in_c_library(node));
}

// Its caller was as good as never seen without it. One sample may be unwound wrongly.
static bool fills_caller(const struct hot_node *node) {
    uint64_t all = node->main_caller->total;
    return node->from_main_caller + (all >= 50) + all / 200 >= all;
}

static bool lasts(const struct hot_node *node) {
    if (node->recursive > node->total / 10)
        return false;
    for (size_t depth = 0; depth < STACK_MAX_DEPTH; depth++, node = node->main_caller) {
        if (node->under_generated)
            return false;
        if (!node->main_caller || node->outermost || starts_threads(node->main_caller))
            return true;
        if (!fills_caller(node))
            return false;
    }
    return false;
}

// A function tells most where time is spent in it, or parts among its callees. One that only
// passes on to another comes later, and stands in if that one is called too often to time.
static double own_interest(const struct hot_node *node) {
    uint64_t parted = counter_rise(node->in_main_callee, node->total);
    return (double)parted + 0.5 * (double)node->self + 0.15 * (double)node->total;
}

// Wrappers differ only by chance, so their order is fixed: each comes after what it wraps.
static double interest_of(const struct hot_node *node) {
    double interest = own_interest(node), factor = 1;
    for (size_t depth = 0; depth < STACK_MAX_DEPTH && (node = node->wrapped); depth++) {
        factor *= 0.99;
        interest = fmin(interest, factor * own_interest(node));
    }
    return interest;
}

void hot_graph_score(struct hot_graph *graph) {
    table_each (edge, graph->edges) {
        struct hot_node *caller = edge->call.caller, *callee = edge->call.callee;
        if (edge->samples > caller->in_main_callee) {
            caller->in_main_callee = edge->samples;
            caller->main_callee = callee;
        }
        if (edge->samples > callee->from_main_caller) {
            callee->from_main_caller = edge->samples;
            callee->main_caller = caller;
        }
    }
    table_each (node, graph->nodes) {
        node->lasting = lasts(node);
        node->wrapped = node->in_main_callee * 10 >= node->total * 9 ? node->main_callee : NULL;
        // Going to sleep takes little CPU time, so a small share of it means much waiting.
        node->waits = node->idle * 5 >= node->total;
    }
    table_each (node, graph->nodes)
        node->interest = interest_of(node);
}

bool hot_graph_add_hosted(struct hot_graph *graph, const char *name, uint64_t samples) {
    struct hot_hosted *hosted;
    size_t length = strlen(name);
    HASH_FIND(hh, graph->hosted, name, length, hosted);
    if (!hosted) {
        if (!(hosted = calloc(1, sizeof *hosted + length + 1)))
            return false;
        memcpy(hosted->name, name, length + 1);
        HASH_ADD(hh, graph->hosted, name[0], length, hosted);
        if (!table_added(hosted)) {
            free(hosted);
            return false;
        }
    }
    hosted->samples += samples;
    return true;
}

void hot_graph_clear(struct hot_graph *graph) {
    table_free(graph->hosted, free);
    table_free(graph->nodes, free);
    table_free(graph->edges, free);
}
