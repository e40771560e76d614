#include "analysis/call_graph.h"

#include "base/table.h"
#include "binary/linking.h"

enum { MAX_NODES = 1 << 18, MAX_NEIGHBOURS = 1024 };

struct edge {
    struct node *to;
    bool by_jump, is_part, final;
};

struct node {
    struct code_location location; // Its extent's start.
    unsigned own_traits, traits;
    LIST(struct edge) edges;
    LIST(struct node *) callers; // Those that were explored together with it.
    uint64_t search;             // The last that met it.
    unsigned distance;
    bool settled, marked;
    UT_hash_handle hh;
};

struct nodes {
    struct node **items;
    size_t count;
};

struct call_graph {
    struct routines *routines;
    const struct address_space *space;
    bool closure_only;
    struct node *table;
    uint64_t searches;
};

struct call_graph *call_graph_new(struct routines *routines, const struct address_space *space,
                                  bool closure_only) {
    struct call_graph *graph = calloc(1, sizeof *graph);
    if (graph)
        *graph = (struct call_graph){routines, space, closure_only, NULL, 0};
    return graph;
}

static void free_node(struct node *node) {
    list_free(&node->edges);
    list_free(&node->callers);
    free(node);
}

void call_graph_free(struct call_graph *graph) {
    if (graph)
        table_free(graph->table, free_node);
    free(graph);
}

static struct node *node_at(struct call_graph *graph, struct code_location location,
                            struct nodes *fresh) {
    const struct extent *extent = object_extent_at(location.object, location.address);
    if (extent)
        location.address = extent->start;
    struct node *node;
    HASH_FIND(hh, graph->table, &location, sizeof location, node);
    if (node || !(node = list_push_new(fresh)))
        return node;
    node->location = location;
    HASH_ADD(hh, graph->table, location, sizeof location, node);
    if (table_added(node))
        return node;
    free(fresh->items[--fresh->count]);
    return NULL;
}

// What the symbols at a place say, under any of their names.
static struct known_function known_at(struct code_location location) {
    struct known_function result = {0};
    struct symbols symbols = object_symbols(location.object);
    for (const struct symbol *symbol = object_symbol_at(location.object, location.address);
         symbol && symbol < symbols.items + symbols.count && symbol->address == location.address;
         symbol++) {
        struct known_function known = known_function(symbol->raw_name, location.object);
        result.known |= known.known;
        result.traits |= known.traits;
    }
    return result;
}

static unsigned traits_through(unsigned traits, struct edge edge) {
    if (!edge.by_jump)
        traits &= ~(unsigned)TRAIT_READS_RETURN;
    if (edge.final)
        traits &= ~(unsigned)(TRAIT_LOADS_CODE | TRAIT_SETJMP);
    // An error that is reported and then jumped out of is no crash.
    if (edge.final && !(edge.to && (edge.to->own_traits & TRAIT_LONGJMP)))
        traits &= ~(unsigned)TRAIT_WALKS_STACK;
    return traits;
}

static bool add_edge(struct call_graph *graph, struct node *node, const struct callee *callee,
                     struct nodes *fresh) {
    struct object *object = node->location.object;
    struct edge edge = {NULL, callee->by_jump, callee->is_part, callee->final};
    struct code_location location = {object, callee->address};
    if (callee->through_slot) {
        location = space_resolve_slot(graph->space, object, callee->address);
        const struct slot *slot = object_slot_at(object, callee->address);
        struct known_function known = {0};
        if (slot && slot->symbol)
            known = known_function(slot->symbol, location.object);
        // System libraries are taken at their word, which saves decoding them.
        if (!known.known &&
            (!location.object || (location.object != object && is_system_library(location.object))))
            known = (struct known_function){true, TRAIT_OPAQUE};
        node->own_traits |= traits_through(known.traits, edge);
        if (known.known)
            return true;
    }
    edge.to = node_at(graph, location, fresh);
    return edge.to && list_push(&node->edges, edge) &&
           (edge.to->settled || list_push(&edge.to->callers, node));
}

static bool expand(struct call_graph *graph, struct node *node, struct nodes *fresh) {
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
    list_each (callee, &routine->callees) {
        if (graph->closure_only &&
            (node->own_traits & (TRAIT_INDIRECT | TRAIT_OPAQUE | TRAIT_UNWINDS)))
            break;
        if (!add_edge(graph, node, callee, fresh))
            return false;
    }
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

struct node *call_graph_explore(struct call_graph *graph, struct code_location location) {
    struct nodes fresh = {0};
    struct node *root = node_at(graph, location, &fresh);
    bool complete = root;
    for (size_t i = 0; complete && i < fresh.count; i++)
        complete = expand(graph, fresh.items[i], &fresh);
    complete = complete && settle(&fresh);
    list_free(&fresh);
    return complete ? root : NULL;
}

unsigned node_traits(const struct node *node) {
    return node->traits;
}

struct neighbourhood node_neighbourhood(struct call_graph *graph, struct node *node, unsigned depth,
                                        size_t limit) {
    struct neighbourhood near = {.whole = true};
    struct node *queue[MAX_NEIGHBOURS] = {node};
    size_t count = 1;
    node->search = ++graph->searches;
    node->distance = 0;
    for (size_t i = 0; i < count; i++) {
        near.traits |= queue[i]->own_traits;
        list_each (edge, &queue[i]->edges) {
            struct node *to = edge->to;
            near.recursive |= to == node && !edge->is_part && !edge->final;
            if (to->search == graph->searches || (edge->final && !(to->traits & TRAIT_UNWINDS)))
                continue;
            unsigned distance = queue[i]->distance + !edge->is_part;
            if (distance > depth || count == MAX_NEIGHBOURS || (count >= limit && !edge->is_part)) {
                near.whole = false;
                continue;
            }
            to->search = graph->searches;
            to->distance = distance;
            queue[count++] = to;
        }
    }
    near.functions = count;
    return near;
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
