#include "plan/placement.h"

#include <errno.h>

#include "arch/stack.h"

enum {
    // Past this many branches to one return, a call may hit more than a single step would cost.
    MAX_POINTS_PER_RETURN = 48,
    MAX_FRAME_BYTES = 1 << 30,
};

static const struct instruction *instruction_at(const struct body *body, int32_t vertex) {
    return &body->vertices.items[vertex].instruction;
}

struct probe_point point_at(const struct body *body, int32_t vertex, int32_t distance) {
    const struct instruction *at = instruction_at(body, vertex);
    return (struct probe_point){at->address,   vertex,   distance,
                                at->condition, at->trap, .flow = at->flow};
}

static struct effects effects_at(const struct body *body, int32_t vertex,
                                 struct placement_rules rules) {
    const struct instruction *instruction = instruction_at(body, vertex);
    struct effects effects = instruction_effects(body->object, instruction->address);
    // In Go a nil pointer is an ordinary panic, so a call that meets one must enter and not return.
    effects.brief &=
        rules.is_far || !(object_facts(body->object)->go && instruction->follows_pointer);
    return effects;
}

static bool spoils_sources(const struct instruction *instruction, struct effects effects,
                           struct placement_rules rules) {
    return (effects.written & rules.intact) ||
           (effects.stores &&
            (rules.keeps & (instruction->leaves_stack ? KEEPS_MEMORY | KEEPS_STACK : KEEPS_STACK)));
}

static bool can_probe(const struct instruction *instruction, struct placement_rules rules) {
    return instruction->trap != TRAP_REFUSED &&
           !(rules.avoid_calls && flow_is_call(instruction->flow));
}

static bool is_frame_sized(int64_t distance) {
    return distance > -MAX_FRAME_BYTES && distance < MAX_FRAME_BYTES;
}

// ---- Entries

static struct probe_point walk_forward(const struct body *body, int32_t vertex,
                                       struct placement_rules rules, bool is_for_uretprobe) {
    bool may_move_sp = !is_for_uretprobe;
    struct probe_point stepped = {.vertex = NO_VERTEX, .trap = TRAP_REFUSED};
    int64_t distance = 0;
    for (int skipped = 0; skipped <= MAX_SKIPPED; skipped++) {
        const struct instruction *instruction = instruction_at(body, vertex);
        if (can_probe(instruction, rules)) {
            struct probe_point here = point_at(body, vertex, (int32_t)distance);
            if (instruction->trap == TRAP_EMULATED)
                return here;
            // Where one stepped probe can be both entry and exit, it needs no second.
            if (stepped.vertex == NO_VERTEX ||
                (may_move_sp && instruction->flow != FLOW_NEXT && !flow_is_call(instruction->flow)))
                stepped = here;
        }
        // What is slow is passed over only if there is no point before it.
        struct effects effects = effects_at(body, vertex, rules);
        if (instruction->flow != FLOW_NEXT || spoils_sources(instruction, effects, rules) ||
            (effects.written & LINK_REGISTERS) || (is_for_uretprobe && effects.uses_link) ||
            (!effects.brief && stepped.vertex != NO_VERTEX))
            break;
        int64_t change = 0;
        if (stack_is_moved(effects) && (!may_move_sp || !stack_change(instruction, &change)))
            break;
        distance -= change;
        vertex = body_vertex_after(body, vertex);
        if (vertex == NO_VERTEX || !is_frame_sized(distance) || instruction->is_syscall ||
            (!rules.is_far && body_merges_at(body, vertex)))
            break;
        may_move_sp &= effects.brief;
    }
    return stepped;
}

struct probe_point place_entry(const struct body *body, int32_t start,
                               struct placement_rules rules) {
    return walk_forward(body, start, rules, false);
}

struct probe_point place_far(const struct body *body, int32_t start, struct placement_rules rules) {
    rules.is_far = true;
    return place_entry(body, start, rules);
}

struct probe_point place_entry_past_uretprobes(const struct body *body,
                                               struct placement_rules rules) {
    struct probe_point first = place_entry(body, body->entry, rules);
    int64_t change;
    if (first.vertex == NO_VERTEX || first.distance || first.trap != TRAP_EMULATED ||
        !stack_change(instruction_at(body, first.vertex), &change))
        return first;
    int32_t next = body_vertex_after(body, first.vertex);
    if (next == NO_VERTEX || body_merges_at(body, next))
        return first;
    struct probe_point second = place_entry(body, next, rules);
    second.distance -= (int32_t)change;
    return second.vertex != NO_VERTEX && second.trap == TRAP_EMULATED ? second : first;
}

struct probe_point place_uretprobe(const struct body *body, struct placement_rules rules) {
    return walk_forward(body, body->entry, rules, true);
}

// ---- Exits

struct exit_search {
    const struct body *body;
    int32_t entry_vertex;
    struct placement_rules rules;
    struct probe_points *exits;
    size_t first; // The first point for the return at hand.
    bool failed;
};

static bool add_point(struct exit_search *search, struct probe_point point) {
    if (!can_probe(instruction_at(search->body, point.vertex), search->rules) ||
        search->exits->count - search->first == MAX_POINTS_PER_RETURN)
        return false;
    struct probe_point exit = point_at(search->body, point.vertex, point.distance);
    exit.taken = point.taken;
    exit.from_fp = point.from_fp;
    search->failed |= !list_push(search->exits, exit);
    return !search->failed;
}

// Turns a way to find the entry's SP after an instruction into one that holds before it.
static bool step_back(const struct exit_search *search, struct probe_point *point) {
    const struct instruction *instruction = instruction_at(search->body, point->vertex);
    struct effects effects = effects_at(search->body, point->vertex, search->rules);
    if (!effects.brief || spoils_sources(instruction, effects, search->rules))
        return false;
    int64_t change = 0;
    if (!stack_step_back(instruction, effects, &point->from_fp, &change) ||
        !is_frame_sized(point->distance + change))
        return false;
    point->distance += (int32_t)change;
    return true;
}

// A branch in a loop would be hit on every round.
static bool add_edge(struct exit_search *search, struct probe_point point, int32_t from,
                     bool taken) {
    const struct vertex *vertex = &search->body->vertices.items[from];
    point.vertex = from;
    point.taken = taken && vertex->instruction.flow == FLOW_BRANCH;
    return (!vertex->in_loop || search->rules.ignores_loops || from == search->entry_vertex) &&
           add_point(search, point);
}

static bool cover(struct exit_search *search, struct probe_point point, int skipped);

// NOLINTNEXTLINE(misc-no-recursion): MAX_SKIPPED bounds the depth.
static bool cover_ways_in(struct exit_search *search, struct probe_point point, int skipped) {
    const struct body *body = search->body;
    const struct vertex *vertex = &body->vertices.items[point.vertex];
    if (vertex->entered_otherwise || point.vertex == search->entry_vertex ||
        skipped == MAX_SKIPPED || vertex->instruction.trap == TRAP_EMULATED)
        return false;
    for (int32_t jump = vertex->first_jump_here; jump != NO_VERTEX;
         jump = body->vertices.items[jump].next_jump_there)
        if (!add_edge(search, point, jump, true))
            return false;
    int32_t before = body_vertex_before(body, point.vertex);
    if (before == NO_VERTEX)
        return true;
    if (instruction_at(body, before)->flow == FLOW_BRANCH)
        return add_edge(search, point, before, false);
    point.vertex = before;
    return instruction_at(body, before)->flow == FLOW_NEXT && step_back(search, &point) &&
           cover(search, point, skipped + 1);
}

// Covers every call that reaches a vertex: on the ways into it, or else on the vertex itself. So a
// path that has nothing emulated after its last call is stepped, and the other paths are not.
// NOLINTNEXTLINE(misc-no-recursion)
static bool cover(struct exit_search *search, struct probe_point point, int skipped) {
    size_t count = search->exits->count;
    bool covered = cover_ways_in(search, point, skipped);
    bool saves_step = count == search->exits->count;
    for (size_t i = count; i < search->exits->count; i++) {
        const struct probe_point *exit = &search->exits->items[i];
        saves_step |= exit->vertex == search->entry_vertex || exit->trap == TRAP_EMULATED;
    }
    if (covered &&
        (saves_step || !can_probe(instruction_at(search->body, point.vertex), search->rules)))
        return true;
    search->exits->count = count;
    return add_point(search, point);
}

int place_exits(const struct body *body, int32_t entry_vertex, struct placement_rules rules,
                struct probe_points *exits) {
    struct exit_search search = {body, entry_vertex, rules, exits, 0, false};
    for (int32_t vertex = 0; (size_t)vertex < body->vertices.count; vertex++) {
        search.first = exits->count;
        if (instruction_at(body, vertex)->flow == FLOW_RETURN &&
            !cover(&search, (struct probe_point){.vertex = vertex}, 0))
            return search.failed ? -ENOMEM : -ENOTSUP;
    }
    return search.failed ? -ENOMEM : 0;
}

bool is_instant(const struct body *body, int32_t entry_vertex, struct placement_rules rules) {
    if (body->vertices.count > (size_t)3 * MAX_SKIPPED)
        return false;
    // Memory other than the stack may have to be fetched, or paged in.
    list_each (vertex, &body->vertices)
        if (vertex->leaves ||
            (vertex - body->vertices.items > entry_vertex && vertex->instruction.leaves_stack))
            return false;
    struct probe_points exits = {0};
    bool instant = place_exits(body, entry_vertex, rules, &exits) == 0 && exits.count;
    list_each (exit, &exits)
        instant &= exit->vertex == entry_vertex;
    list_free(&exits);
    return instant;
}
