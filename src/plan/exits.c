// A tail jump does not end a call. The return beyond it is seen at the callee's exits, or else at
// the return site.
#include "plan/planning.h"

enum { MAX_CALLEES = 1 << 15 };

void exit_plan_free(struct exit_plan *exits) {
    list_free(&exits->followed);
    list_free(&exits->blind_tails);
}

static bool is_callee(const struct exit_plan *exits) {
    return exits->outline->key.kind == OUTLINE_CALLEE;
}

// Such a callee needs a probe at its entry, which a loop to there would hit in every round.
static bool is_costly_to_follow(const struct planning *planning, const struct exit_plan *callee) {
    return callee->outline->loops.count && callee->outline->may_be_unwound &&
           !locations_contain(&planning->requested, callee->location);
}

// A callee, whose probes are planned later. NULL if its exits cannot be probed.
static struct exit_plan *follow(struct planning *planning, struct code_location location) {
    struct exit_plan *callee;
    HASH_FIND(hh, planning->callees, &location, sizeof location, callee);
    if (!callee && HASH_COUNT(planning->callees) < MAX_CALLEES) {
        planning->failed |= !(callee = table_find_or_add(planning->callees, location, location));
        struct outline_key key = {.kind = OUTLINE_CALLEE, .wants_result = planning->wants_results};
        if (!callee || !(callee->outline = planning_outline(planning, location, key)))
            return NULL;
        if (callee->outline->has_exits && !is_costly_to_follow(planning, callee))
            planning_push(planning, &planning->unplanned, callee);
        else
            callee->outline = NULL;
    }
    return callee && callee->outline ? callee : NULL;
}

// `targets` is empty when they are not all known.
static void plan_tail(struct planning *planning, struct exit_plan *exits,
                      const struct tail_jump *tail, struct locations targets) {
    const struct probe_spec *spec = planning->function.spec;
    struct object *object = exits->location.object;
    struct planned_probe *probe = planning_probe(planning, object, tail->point, spec->row);
    if (!probe)
        return;
    exits->stepped_exits += probe->wire.trap != TRAP_EMULATED && !(probe->wire.flags & PROBE_ENTRY);
    list_each (target, &targets)
        planning_push(planning, &planning->tail_targets, *target);
    bool blind = !targets.count;
    list_each (target, &targets) {
        struct exit_plan *callee = spec->way == WAY_EXITS ? follow(planning, *target) : NULL;
        blind |= !callee;
        if (callee)
            planning_push(planning, &exits->followed, callee);
    }
    if (blind)
        planning_push(planning, &exits->blind_tails, probe);
    if (!targets.count)
        probe->wire.jump = tail->operand;
    else if (targets.count == 1 && targets.items[0].object == object)
        probe->wire.jump =
            jump_operand_by((int32_t)(targets.items[0].address - tail->point.address));
    probe_set_edge(probe, true, (struct edge_action){.kind = blind ? EDGE_BLIND_TAIL : EDGE_TAIL});
}

static void plan_next_tail(struct planning *planning, struct exit_plan *exits) {
    const struct tail_jump *tail = &exits->outline->tails.items[exits->planned_tails];
    struct code_location named = {exits->location.object, tail->target};
    struct locations targets = {&named, tail->target != 0};
    if (tail->through_slot)
        targets = planning_ask(planning, (struct question){named, ASK_SLOT_TARGETS});
    list_each (target, &targets)
        if (!outlines_prepare(planning, target->object))
            return;
    plan_tail(planning, exits, tail, targets);
    exits->planned_tails++;
}

// Of the specification's function, or of a callee on its behalf.
void exits_begin(struct planning *planning, struct exit_plan *exits) {
    const struct probe_spec *spec = planning->function.spec;
    planning->function.current = exits;
    exits->first_use = planning->plan.uses.count;
    const struct outline *outline = exits->outline;
    uint8_t kind = is_callee(exits) ? EDGE_CALLEE_EXIT : EDGE_EXIT;
    list_each (exit, &outline->exits) {
        probe_set_edge(planning_probe(planning, exits->location.object, *exit, spec->row),
                       exit->taken, (struct edge_action){exit->distance, kind, exit->from_fp});
        if (trap_is_stepped(planning_trap(planning, exits->location.object, *exit)) &&
            (is_callee(exits) || exit->vertex != outline->entry.vertex))
            exits->stepped_exits++;
        else
            exits->emulated_exits++;
    }
}

// Tells a callee's other calls from the jump to it, or one of them could end a call that was
// unwound.
static void plan_callee_entry(struct planning *planning, const struct exit_plan *callee,
                              uint32_t row) {
    struct probe_point entry = callee->outline->entry;
    if (entry.vertex == NO_VERTEX || callee->outline->loops.count ||
        locations_contain(&planning->requested, callee->location) ||
        (entry.trap != TRAP_EMULATED && !callee->outline->may_be_unwound))
        return;
    struct planned_probe *probe = planning_probe(planning, callee->location.object, entry, row);
    if (probe) {
        probe->wire.flags |= PROBE_CALLEE_ENTRY;
        probe->wire.entry_distance = entry.distance;
    }
}

// Adds what the tail callees have to the function's own plan.
static void gather(struct planning *planning, struct exit_plan *exits, uint32_t row) {
    for (size_t i = 0; i < exits->followed.count && !planning->failed; i++) {
        struct exit_plan *callee = exits->followed.items[i];
        if (callee->reached_from == exits)
            continue;
        callee->reached_from = exits;
        exits->cycles |= callee->location.object == exits->location.object &&
                         callee->location.address == exits->location.address;
        exits->emulated_exits += callee->emulated_exits;
        exits->stepped_exits += callee->stepped_exits;

        __auto_type uses = &planning->plan.uses;
        for (size_t use = callee->first_use; use < callee->end_use; use++)
            planning_push(planning, uses, (struct probe_use){uses->items[use].probe, row});
        list_each (next, &callee->followed)
            planning_push(planning, &exits->followed, *next);
        list_each (probe, &callee->blind_tails)
            planning_push(planning, &exits->blind_tails, *probe);
    }
    list_each (callee, &exits->followed)
        (*callee)->reached_from = NULL;
}

void exits_advance(struct planning *planning) {
    struct function_plan *function = &planning->function;
    struct exit_plan *exits = function->current;
    if (exits->planned_tails < exits->outline->tails.count) {
        plan_next_tail(planning, exits);
        return;
    }
    if (is_callee(exits))
        plan_callee_entry(planning, exits, function->spec->row);
    exits->end_use = planning->plan.uses.count;
    function->current = NULL;
    if (planning->unplanned.count)
        exits_begin(planning, planning->unplanned.items[--planning->unplanned.count]);
    else
        gather(planning, &function->exits, function->spec->row);
}
