// The ways between a body's vertices.
#include "analysis/body_edges.h"

#include "analysis/jumps.h"
#include "binary/sorted.h"
#include "binary/usdt.h"

enum { MAX_PADDING = 64 };

int32_t body_vertex_at(const struct body *body, elf_address address) {
    const struct vertex *all = body->vertices.items;
    size_t at = first_index_past(body->vertices.count, i, all[i].instruction.address < address);
    return at < body->vertices.count && all[at].instruction.address == address ? (int32_t)at
                                                                               : NO_VERTEX;
}

int32_t body_vertex_after(const struct body *body, int32_t vertex) {
    const struct instruction *instruction = &body->vertices.items[vertex].instruction;
    bool adjoins =
        (size_t)vertex + 1 < body->vertices.count &&
        body->vertices.items[vertex + 1].instruction.address == instruction_end(instruction);
    return adjoins && flow_continues(instruction->flow) ? vertex + 1 : NO_VERTEX;
}

int32_t body_vertex_before(const struct body *body, int32_t vertex) {
    return vertex > 0 && body_vertex_after(body, vertex - 1) == vertex ? vertex - 1 : NO_VERTEX;
}

bool body_may_restart_at(const struct body *body, const struct vertex *vertex) {
    return vertex->jumps_to == body->entry ||
           (body->entry_in_table && flow_is_computed(vertex->instruction.flow) && !vertex->leaves &&
            !has_open_frame(body->object, vertex->instruction.address));
}

// What looks like padding is no vertex, but control that enters there runs on into one.
static int32_t vertex_past_padding(const struct body *body, elf_address address) {
    int32_t vertex = body_vertex_at(body, address);
    struct decoder code = {.object = body->object};
    struct instruction padding;
    for (int i = 0; vertex == NO_VERTEX && i < MAX_PADDING && decode(&code, address, &padding) &&
                    padding.is_padding;
         i++) {
        address = instruction_end(&padding);
        vertex = body_vertex_at(body, address);
    }
    return vertex;
}

static void mark_entered(struct body *body, elf_address address) {
    int32_t vertex = vertex_past_padding(body, address);
    if (vertex != NO_VERTEX)
        body->vertices.items[vertex].entered_otherwise = true;
}

// A jump past a prefix makes two instructions share bytes. A breakpoint on one would change the
// other.
static void mark_overlaps(struct body *body) {
    for (size_t i = 1; i < body->vertices.count; i++) {
        struct instruction *outer = &body->vertices.items[i - 1].instruction,
                           *inner = &body->vertices.items[i].instruction;
        if (inner->address >= instruction_end(outer))
            continue;
        inner->trap = TRAP_REFUSED;
        mark_entered(body, instruction_end(outer));
    }
}

// The kernel wants all probes at one instruction to name the same semaphore, so one that has a
// semaphore is left to those who ask for its USDT probe.
static void mark_semaphores(struct body *body) {
    list_each (vertex, &body->vertices) {
        const struct usdt_probe *usdt =
            vertex->instruction.is_padding
                ? object_usdt_at(body->object, vertex->instruction.address)
                : NULL;
        if (usdt && usdt->semaphore)
            vertex->instruction.trap = TRAP_REFUSED;
    }
}

static bool mark_short_jump(const struct finding *jump, void *context) {
    struct body *body = context;
    int32_t target = vertex_past_padding(body, jump->target);
    if (target != NO_VERTEX && !body->vertices.items[target].entered_otherwise &&
        body_vertex_at(body, jump->source) == NO_VERTEX && is_jump(body->object, jump))
        body->vertices.items[target].entered_otherwise = true;
    return true;
}

static bool mark_foreign_entries(struct code_index *index, struct body *body) {
    struct references references = {0};
    bool enough_memory = true;
    list_each (vertex, &body->vertices) {
        if (!code_is_entered_at(index, vertex->instruction.address))
            continue;
        // Jumps between the body's own parts are known already.
        references.count = 0;
        enough_memory &= code_references_to(index, vertex->instruction.address, &references);
        vertex->entered_otherwise |= !references.count;
        list_each (reference, &references)
            vertex->entered_otherwise |= reference->kind != FOUND_JUMP ||
                                         body_vertex_at(body, reference->source) == NO_VERTEX;
    }
    list_free(&references);
    const struct extent *own =
        object_extent_at(body->object, body->vertices.items[body->entry].instruction.address);
    if (own)
        scan_short_jumps(body->object, *own, mark_short_jump, body);
    return enough_memory;
}

// Tarjan's strongly connected components, without recursion. One extra node stands for "wherever a
// computed jump may go".
struct loop_search {
    struct body *body;
    int32_t computed;
    struct node {
        int32_t order, low, caller, below, edges_seen;
        bool on_stack;
    } * nodes;
    int32_t visited, top;
};

static int32_t next_edge(const struct loop_search *search, int32_t from) {
    const struct body *body = search->body;
    int32_t *seen = &search->nodes[from].edges_seen;
    if (from == search->computed) {
        while (*seen < from &&
               (!body->vertices.items[*seen].entered_otherwise || *seen == body->entry))
            ++*seen;
        return *seen < from ? (*seen)++ : NO_VERTEX;
    }
    const struct vertex *vertex = &body->vertices.items[from];
    int32_t edges[] = {body_vertex_after(body, from), flow_is_computed(vertex->instruction.flow)
                                                          ? search->computed
                                                          : vertex->jumps_to};
    while (*seen < 2)
        if (edges[(*seen)++] != NO_VERTEX)
            return edges[*seen - 1];
    return NO_VERTEX;
}

static void begin_node(struct loop_search *search, int32_t index, int32_t caller) {
    search->visited++;
    search->nodes[index] =
        (struct node){search->visited, search->visited, caller, search->top, 0, true};
    search->top = index;
}

static void end_component(struct loop_search *search, int32_t root) {
    bool is_loop = search->top != root;
    for (int32_t index = NO_VERTEX; index != root;) {
        index = search->top;
        search->top = search->nodes[index].below;
        search->nodes[index].on_stack = false;
        if (index != search->computed)
            search->body->vertices.items[index].in_loop = is_loop;
    }
}

static void search_from(struct loop_search *search, int32_t at) {
    struct node *nodes = search->nodes;
    begin_node(search, at, NO_VERTEX);
    while (at != NO_VERTEX) {
        int32_t to = next_edge(search, at);
        if (to == NO_VERTEX) {
            if (nodes[at].low == nodes[at].order)
                end_component(search, at);
            int32_t caller = nodes[at].caller;
            if (caller != NO_VERTEX && nodes[at].low < nodes[caller].low)
                nodes[caller].low = nodes[at].low;
            at = caller;
        } else if (!nodes[to].order) {
            begin_node(search, to, at);
            at = to;
        } else if (nodes[to].on_stack && nodes[to].order < nodes[at].low) {
            nodes[at].low = nodes[to].order;
        }
    }
}

static bool mark_loops(struct body *body) {
    struct loop_search search = {body, (int32_t)body->vertices.count,
                                 calloc(body->vertices.count + 1, sizeof(struct node)), 0,
                                 NO_VERTEX};
    if (!search.nodes)
        return false;
    for (int32_t vertex = 0; vertex < search.computed; vertex++)
        if (!search.nodes[vertex].order)
            search_from(&search, vertex);
    free(search.nodes);
    return true;
}

bool body_link(struct code_index *index, struct body *body, elf_address entry,
               const struct addresses *entered_otherwise) {
    body->entry = body_vertex_at(body, entry);
    if (body->entry == NO_VERTEX) {
        body->vertices.count = 0;
        return true;
    }
    list_each (vertex, &body->vertices)
        vertex->first_jump_here = vertex->next_jump_there = vertex->jumps_to = NO_VERTEX;
    list_each (vertex, &body->vertices) {
        if (!flow_jumps_directly(vertex->instruction.flow) || vertex->leaves)
            continue;
        vertex->jumps_to = body_vertex_at(body, vertex->instruction.target);
        if (vertex->jumps_to == NO_VERTEX)
            continue;
        vertex->next_jump_there = body->vertices.items[vertex->jumps_to].first_jump_here;
        body->vertices.items[vertex->jumps_to].first_jump_here =
            (int32_t)(vertex - body->vertices.items);
    }
    list_each (address, entered_otherwise) {
        mark_entered(body, *address);
        body->entry_in_table |= *address == entry;
    }
    mark_entered(body, entry);
    mark_overlaps(body);
    mark_semaphores(body);
    return mark_foreign_entries(index, body) && mark_loops(body);
}
