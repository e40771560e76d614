// Follows SP through code that has no unwind table.
#include "analysis/body_edges.h"

#include "analysis/jumps.h"
#include "arch/stack.h"
#include "binary/frames.h"

struct depth {
    struct stack_depth below;
    bool reached;
};

struct arrival {
    int32_t vertex;
    struct depth depth;
};

struct search {
    const struct body *body;
    struct depth *depths; // Before each vertex.
    // A call may never return, so what follows one is reached from there only as a last resort.
    LIST(struct arrival) pending, after_calls;
    struct depth deepest_switch;
    bool failed;
};

static void pass(struct search *search, struct arrival arrival) {
    if (arrival.vertex == NO_VERTEX || search->depths[arrival.vertex].reached)
        return;
    search->depths[arrival.vertex] = arrival.depth;
    const struct vertex *vertex = &search->body->vertices.items[arrival.vertex];
    enum flow flow = vertex->instruction.flow;
    struct depth depth = {stack_depth_after(&vertex->instruction, arrival.depth.below), true};
    struct arrival next = {body_vertex_after(search->body, arrival.vertex), depth};
    if (flow_is_call(flow))
        search->failed |= !list_push(&search->after_calls, next);
    else
        search->failed |= !list_push(&search->pending, next) ||
                          !list_push(&search->pending, (struct arrival){vertex->jumps_to, depth});
    if (flow_is_computed(flow) && depth.below.sp > search->deepest_switch.below.sp)
        search->deepest_switch = depth;
}

static void search_from(struct search *search, struct arrival start) {
    pass(search, start);
    while (search->pending.count || search->after_calls.count)
        pass(search, search->pending.count
                         ? search->pending.items[--search->pending.count]
                         : search->after_calls.items[--search->after_calls.count]);
}

static bool is_doubtful(const struct body *body, const struct vertex *vertex) {
    elf_address address = vertex->instruction.address;
    return vertex->leaves &&
           (object_frame_rule(body->object, address).base == FRAME_UNKNOWN ||
            (rules_may_overstate_frame(body->object) && has_open_frame(body->object, address)));
}

bool body_check_tail_jumps(struct body *body) {
    bool has_tail = false;
    list_each (vertex, &body->vertices)
        has_tail |= vertex->leaves;
    if (!has_tail)
        return true;
    struct search search = {.body = body,
                            .depths = calloc(body->vertices.count, sizeof(struct depth)),
                            .deepest_switch = {.reached = true}};
    if (!search.depths)
        return false;
    search_from(&search, (struct arrival){body->entry, search.deepest_switch});
    for (int32_t i = 0; (size_t)i < body->vertices.count; i++)
        if (body->vertices.items[i].entered_otherwise)
            search_from(&search, (struct arrival){i, search.deepest_switch});
    for (size_t i = 0; i < body->vertices.count; i++) {
        struct vertex *vertex = &body->vertices.items[i];
        if (search.depths[i].below.sp <= 0 || !is_doubtful(body, vertex))
            continue;
        vertex->leaves = false;
        if (vertex->instruction.flow != FLOW_JUMP_INDIRECT)
            body->flaw = "it jumps to other code with its frame still open";
    }
    free(search.depths);
    list_free(&search.pending);
    list_free(&search.after_calls);
    return !search.failed;
}
