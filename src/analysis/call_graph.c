#include "analysis/call_graph.h"

#include <errno.h>

#include "base/clock.h"
#include "base/table.h"
#include "binary/linking.h"

enum { MAX_NODES = 1 << 18 };

struct edge {
    struct node *to;
    bool by_jump, final;
    bool within_c_library;
};

struct node {
    struct code_location location; // Its extent's start.
    unsigned own_traits, traits;
    LIST(struct edge) edges;
    LIST(struct node *) callers; // Those that were explored together with it.

    bool settled, marked;
    UT_hash_handle hh;
};

struct nodes {
    struct node **items;
    size_t count;
};

struct binding {
    struct code_location slot, target;
    bool resolved;
    struct known_function known;
    UT_hash_handle hh;
};

struct call_graph {
    struct routines *routines;
    const struct address_space *space;
    bool failed;
    struct node *table;
    struct binding *bindings;
    struct nodes fresh; // Their traits are not final yet.
    size_t expanded;    // How many of those.
};

struct call_graph *call_graph_new(struct routines *routines, const struct address_space *space) {
    struct call_graph *graph = calloc(1, sizeof *graph);
    if (graph)
        *graph = (struct call_graph){.routines = routines, .space = space};
    return graph;
}

static void free_node(struct node *node) {
    list_free(&node->edges);
    list_free(&node->callers);
    free(node);
}

void call_graph_free(struct call_graph *graph) {
    if (!graph)
        return;
    table_free(graph->table, free_node);
    table_free(graph->bindings, free);
    list_free(&graph->fresh);
    free(graph);
}

static struct node *node_at(struct call_graph *graph, struct code_location location) {
    const struct extent *extent = object_extent_at(location.object, location.address);
    if (extent)
        location.address = extent->start;
    size_t count = HASH_COUNT(graph->table);
    struct node *node = table_find_or_add(graph->table, location, location);
    return HASH_COUNT(graph->table) == count || list_push(&graph->fresh, node) ? node : NULL;
}

static const struct binding *binding_of(struct call_graph *graph, struct code_location slot) {
    struct binding *binding = table_find_or_add(graph->bindings, slot, slot);
    if (!binding || binding->resolved)
        return binding;
    binding->resolved = true;
    binding->target = space_resolve_slot(graph->space, slot.object, slot.address);
    struct object *library = binding->target.object;
    const struct slot *relocation = object_slot_at(slot.object, slot.address);
    if (relocation && relocation->symbol)
        binding->known = known_function(relocation->symbol, library);
    if (!library)
        binding->known = (struct known_function){true, binding->known.traits | TRAIT_UNREADABLE};
    return binding;
}

struct code_location call_graph_resolve_slot(struct call_graph *graph, struct code_location slot) {
    const struct binding *binding = binding_of(graph, slot);
    return binding ? binding->target : (struct code_location){0};
}

// What the symbols at a location say, under any of their names.
static struct known_function known_at(struct code_location location) {
    struct known_function result = {0};
    struct symbols aliases = object_aliases_at(location.object, location.address);
    list_each (symbol, &aliases) {
        struct known_function known = known_function(symbol->raw_name, location.object);
        result.known |= known.known;
        result.traits |= known.traits;
    }
    return result;
}

static unsigned traits_through(unsigned traits, struct edge edge) {
    if (!edge.by_jump)
        traits &= ~(unsigned)TRAIT_READS_RETURN;
    // Unless it is asked by name, it aborts only when it finds itself broken, jumps only within
    // itself,
    // and unwinds only a thread that is cancelled.
    if (edge.within_c_library)
        traits = (traits & TRAIT_UNWINDS ? traits | TRAIT_CANCELS : traits) &
                 ~(unsigned)(TRAIT_ENDS_PROCESS | TRAIT_SETJMP | TRAIT_LONGJMP | TRAIT_UNWINDS);
    // A backtrace in code that never returns is a crash report, unless that code leaves by longjmp.
    if (edge.final && !(edge.to && (edge.to->own_traits & TRAIT_LONGJMP)))
        traits &= ~(unsigned)TRAIT_WALKS_STACK;
    return traits;
}

static bool add_edge(struct call_graph *graph, struct node *node, const struct callee *callee) {
    struct edge edge = {NULL, callee->by_jump, callee->final, is_c_library(node->location.object)};
    struct code_location location = {node->location.object, callee->address};
    if (callee->through_slot) {
        const struct binding *binding = binding_of(graph, location);
        if (!binding)
            return false;
        node->own_traits |= traits_through(binding->known.traits, edge);
        if (binding->known.known)
            return true;
        location = binding->target;
    }
    edge.to = node_at(graph, location);
    return edge.to && list_push(&node->edges, edge) &&
           (edge.to->settled || list_push(&edge.to->callers, node));
}

static bool expand(struct call_graph *graph, struct node *node) {
    struct known_function known = known_at(node->location);
    node->own_traits = known.traits;
    if (known.known)
        return true;
    if (HASH_COUNT(graph->table) > MAX_NODES) {
        node->own_traits |= TRAIT_UNREADABLE;
        return true;
    }
    const struct routine *routine =
        routine_at(graph->routines, node->location.object, node->location.address);
    if (!routine)
        return false;
    node->own_traits |= routine->traits;
    list_each (callee, &routine->callees)
        if (!add_edge(graph, node, callee))
            return false;
    return true;
}

// Spreads traits from callees to callers until nothing changes. `pending` is used up.
static bool settle(struct nodes *pending) {
    list_each (node, pending) {
        (*node)->settled = true;
        (*node)->traits = (*node)->own_traits;
    }
    while (pending->count) {
        struct node *node = pending->items[--pending->count];
        unsigned before = node->traits;
        list_each (edge, &node->edges)
            node->traits |= traits_through(edge->to->traits, *edge);
        if (node->traits == before)
            continue;
        list_each (caller, &node->callers)
            if (!list_push(pending, *caller))
                return false;
    }
    return true;
}

int call_graph_explore(struct call_graph *graph, struct code_location location,
                       uint64_t deadline_ns, struct node **node) {
    graph->failed |= !(*node = node_at(graph, location));
    while (!graph->failed && graph->expanded < graph->fresh.count) {
        struct node *next = graph->fresh.items[graph->expanded];
        if (!routines_prepare(graph->routines, next->location.object, deadline_ns))
            return -EAGAIN;
        graph->expanded++;
        graph->failed = !expand(graph, next);
        if (!graph->failed && clock_now_ns() > deadline_ns)
            return -EAGAIN;
    }
    graph->expanded = 0;
    graph->failed = graph->failed || !settle(&graph->fresh);
    return graph->failed ? -ENOMEM : 0;
}

unsigned node_traits(const struct node *node) {
    return node->traits;
}

bool node_mark_reachable(struct node *node) {
    struct nodes pending = {0};
    bool complete = list_push(&pending, node);
    node->marked = true;
    while (complete && pending.count) {
        node = pending.items[--pending.count];
        list_each (edge, &node->edges) {
            if (!edge->to->marked)
                complete = complete && list_push(&pending, edge->to);
            edge->to->marked = true;
        }
    }
    list_free(&pending);
    return complete;
}

bool node_is_marked(const struct node *node) {
    return node->marked;
}
