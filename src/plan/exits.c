// A tail jump does not end a call. In order of preference, the return beyond it is seen by a hook
// at the jump, where SP is back at the return address; at the callee's exits; or where it lands.
#include "plan/exits.h"

#include <errno.h>

#include "arch/x86_64/jump_operand.h"
#include "binary/linking.h"
#include "plan/return_sites.h"

enum { MAX_TARGETS = 8, MAX_CALLEES = 1 << 15 };

struct tail_targets {
    struct code_location locations[MAX_TARGETS];
    size_t count; // 0 when they are not all known.
};

// The function whose exits are at hand, and the probed one on whose behalf.
struct owner {
    const struct probe_spec *request;
    struct watch *watch;
    bool is_callee;
};

void watch_clear(struct watch *watch) {
    list_free(&watch->followed);
    list_free(&watch->blind_tails);
}

static bool same_location(struct code_location left, struct code_location right) {
    return left.object == right.object && left.address == right.address;
}

// Each process may bind a slot to a library of its own.
static struct tail_targets resolve_slot(const struct plan_input *input, struct object *object,
                                        elf_address slot) {
    struct tail_targets targets = {0};
    for (size_t i = 0; i < input->process_count; i++) {
        const struct address_space *space = safety_space(input->processes[i]);
        if (!space_find_object(space, object))
            continue;
        struct code_location location = space_resolve_slot(space, object, slot);
        size_t known = 0;
        while (known < targets.count && !same_location(targets.locations[known], location))
            known++;
        if (!location.object || known == MAX_TARGETS)
            return (struct tail_targets){0};
        targets.locations[known] = location;
        targets.count += known == targets.count;
    }
    return targets;
}

static struct tail_targets find_targets(const struct plan_input *input, struct object *object,
                                        const struct instruction *jump) {
    if (jump->flow == FLOW_JUMP_INDIRECT)
        return (struct tail_targets){0};
    elf_address address =
        jump->flow == FLOW_JUMP_SLOT ? jump->target : code_plt_slot(object, jump->target);
    if (!address)
        return (struct tail_targets){{{object, jump->target}}, 1};
    const struct slot *slot = object_slot_at(object, address);
    return slot && slot->got ? resolve_slot(input, object, address) : (struct tail_targets){0};
}

static enum verdict tail_safety(struct planning *planning, const struct owner *owner,
                                const struct tail_targets *targets) {
    enum verdict worst = VERDICT_CLOSED;
    for (size_t i = 0; i < targets->count; i++) {
        enum verdict verdict = planning_safety(planning, targets->locations[i]).verdict;
        // Probes on the exits of such a callee would be hit by all its callers, probed or not.
        if (verdict == VERDICT_DOUBTFUL &&
            is_widely_used(planning->input->routines, targets->locations[i]))
            verdict = VERDICT_PLAIN;
        worst = verdict > worst ? verdict : worst;
    }
    if (targets->count)
        return worst;
    // Landings risk nothing, so they come first where they are sure to be complete.
    if (planning_safety(planning, (struct code_location){0}).verdict == VERDICT_UNSAFE ||
        (!owner->is_callee && callers_are_all_known(planning, owner->watch->location)))
        return VERDICT_UNSAFE;
    return VERDICT_PLAIN;
}

// A hook overwrites the word at SP, and on a branch it would do so when the branch is not taken
// too.
static bool can_take_uretprobe(const struct body *body, int32_t step) {
    int32_t before = body_step_before(body, step);
    return body->steps.items[step].instruction.flow != FLOW_BRANCH &&
           body->steps.items[step].at_entry_depth &&
           (before == NO_STEP || !flow_is_call(body->steps.items[before].instruction.flow));
}

// A `ret` to a label that has just been pushed is a jump, to code that was not followed.
static bool jumps_by_return(const struct body *body) {
    for (size_t i = 2; i < body->steps.count; i++) {
        const struct instruction *label = &body->steps.items[i - 2].instruction,
                                 *push = &body->steps.items[i - 1].instruction;
        if (body->steps.items[i].instruction.flow == FLOW_RETURN && push->operation == OP_PUSH &&
            (push->has_immediate ||
             (label->operation == OP_LEA && label->destination == push->source)))
            return true;
    }
    return false;
}

static int find_exits(const struct planning *planning, const struct body *body, int32_t entry_step,
                      bool wants_result, struct exit_places *exits) {
    if (body->flaw || jumps_by_return(body))
        return -ENOTSUP;
    list_each (step, &body->steps)
        if (step->leaves && step->instruction.trap == TRAP_REFUSED)
            return -ENOTSUP;
    return place_exits(body, entry_step, planning_exit_rules(planning, body->object, wants_result),
                       exits);
}

static bool is_requested(const struct planning *planning, const struct body *body) {
    return locations_contain(
        &planning->requested,
        (struct code_location){body->object, body->steps.items[body->entry].instruction.address});
}

static bool may_be_unwound(const struct body *body) {
    list_each (step, &body->steps)
        if (flow_is_call(step->instruction.flow) || step->leaves)
            return true;
    return false;
}

// Such a callee needs a probe at its entry, which a loop to there would hit in every round.
static bool is_dear_to_follow(const struct planning *planning, const struct body *body) {
    return body_loops_to_entry(body) && may_be_unwound(body) && !is_requested(planning, body);
}

// A callee's watch, whose probes are planned later. NULL if its exits cannot be probed.
static struct watch *follow(struct planning *planning, struct code_location location) {
    struct watch *watch;
    HASH_FIND(hh, planning->callees, &location, sizeof location, watch);
    if (watch || HASH_COUNT(planning->callees) == MAX_CALLEES)
        return watch && watch->possible ? watch : NULL;
    if (!(watch = calloc(1, sizeof *watch))) {
        planning->failed = true;
        return NULL;
    }
    watch->location = location;
    HASH_ADD(hh, planning->callees, location, sizeof location, watch);
    if (!table_added(watch)) {
        free(watch);
        planning->failed = true;
        return NULL;
    }
    struct body body;
    struct exit_places exits = {0};
    watch->possible = planning_read_body(planning, location, &body) &&
                      !is_dear_to_follow(planning, &body) &&
                      find_exits(planning, &body, NO_STEP, planning->wants_results, &exits) == 0;
    list_free(&exits);
    body_clear(&body);
    planning->failed |= watch->possible && !list_push(&planning->unplanned, watch);
    return watch->possible ? watch : NULL;
}

static void plan_tail(struct planning *planning, const struct owner *owner, const struct body *body,
                      int32_t step) {
    struct watch *watch = owner->watch;
    struct planned_probe *probe = planning_probe(planning, body, step, owner->request->row);
    if (!probe) {
        planning->failed = true;
        return;
    }
    watch->stepped_exits += probe->wire.trap != TRAP_EMULATED && !(probe->wire.flags & PROBE_ENTRY);
    struct tail_targets targets =
        find_targets(planning->input, body->object, &body->steps.items[step].instruction);
    for (size_t i = 0; i < targets.count; i++)
        planning->failed |= !list_push(&planning->tail_targets, targets.locations[i]);
    enum verdict verdict = can_take_uretprobe(body, step) && !owner->request->no_uretprobe
                               ? tail_safety(planning, owner, &targets)
                               : VERDICT_UNSAFE;
    bool blind = !targets.count;
    if (verdict <= VERDICT_PLAIN) {
        probe->wire.flags |= PROBE_TAIL_URETPROBE | (verdict == VERDICT_CLOSED ? 0 : PROBE_GUARDED);
        watch->tail_uretprobes++;
    } else {
        for (size_t i = 0; i < targets.count; i++) {
            struct watch *callee = follow(planning, targets.locations[i]);
            blind |= !callee;
            planning->failed |= callee && !list_push(&watch->followed, callee);
        }
        planning->failed |= blind && !list_push(&watch->blind_tails, probe);
    }
    if (!targets.count)
        probe->wire.jump = jump_operand_at(body->object, probe->location.address);
    else if (targets.count == 1 && targets.locations[0].object == body->object)
        probe->wire.jump = (struct jump_operand){
            .displacement = (int32_t)(targets.locations[0].address - probe->location.address),
            .base = SAVED_IP};
    probe_set_edge(probe, true, (struct edge_action){.kind = blind ? EDGE_BLIND_TAIL : EDGE_TAIL});
}

// Go's scheduler loads another stack and jumps into it, which is no tail call of what ran there.
static bool resumes_goroutine(const struct planning *planning, const struct body *body,
                              int32_t step) {
    const struct instruction *jump = &body->steps.items[step].instruction;
    const struct routine *routine =
        object_facts(body->object)->go && jump->flow == FLOW_JUMP_INDIRECT
            ? routine_at(planning->input->routines, body->object, jump->address)
            : NULL;
    return routine && (routine->traits & TRAIT_SWITCHES);
}

static void plan_body(struct planning *planning, const struct owner *owner, const struct body *body,
                      int32_t entry_step) {
    struct watch *watch = owner->watch;
    struct exit_places exits = {0};
    bool wants_result =
        owner->request->wants_result || (owner->is_callee && planning->wants_results);
    int status = find_exits(planning, body, entry_step, wants_result, &exits);
    planning->failed |= status == -ENOMEM;
    watch->possible = status == 0;
    for (size_t i = 0; watch->possible && i < exits.count && !planning->failed; i++) {
        const struct exit_place *exit = &exits.items[i];
        struct planned_probe *probe =
            planning_probe(planning, body, exit->step, owner->request->row);
        if (probe)
            probe_set_edge(probe, exit->taken,
                           (struct edge_action){exit->distance,
                                                owner->is_callee ? EDGE_CALLEE_EXIT : EDGE_EXIT,
                                                exit->from_bp});
        planning->failed |= !probe;
        if (probe && probe->wire.trap != TRAP_EMULATED && exit->step != entry_step)
            watch->stepped_exits++;
        else
            watch->emulated_exits++;
    }
    list_free(&exits);
    for (int32_t step = 0; watch->possible && (size_t)step < body->steps.count; step++)
        if (body->steps.items[step].leaves && !resumes_goroutine(planning, body, step))
            plan_tail(planning, owner, body, step);
}

// Tells a callee's other calls from the jump to it, or one of them could end a call that was
// unwound.
static void plan_callee_entry(struct planning *planning, const struct body *body, uint32_t row) {
    struct entry_place entry =
        place_entry(body, body->entry, (struct placement_rules){0, planning->avoid_calls});
    if (entry.step == NO_STEP || body_loops_to_entry(body) || is_requested(planning, body) ||
        (body->steps.items[entry.step].instruction.trap != TRAP_EMULATED && !may_be_unwound(body)))
        return;
    struct planned_probe *probe = planning_probe(planning, body, entry.step, row);
    if (probe) {
        probe->wire.flags |= PROBE_CALLEE_ENTRY;
        probe->wire.entry_distance = entry.distance;
    }
    planning->failed |= !probe;
}

// Adds what the tail callees have to the function's own watch.
static bool gather(struct planning *planning, struct watch *watch, uint32_t row) {
    bool cycle = false;
    for (size_t i = 0; i < watch->followed.count && !planning->failed; i++) {
        struct watch *callee = watch->followed.items[i];
        if (callee->reached_from == watch)
            continue;
        callee->reached_from = watch;
        cycle |= same_location(callee->location, watch->location);
        watch->emulated_exits += callee->emulated_exits;
        watch->stepped_exits += callee->stepped_exits;
        watch->tail_uretprobes += callee->tail_uretprobes;
        __auto_type uses = &planning->plan->uses;
        for (size_t use = callee->first_use; use < callee->end_use; use++)
            planning->failed |= !list_push(uses, (struct probe_use){uses->items[use].probe, row});
        list_each (next, &callee->followed)
            planning->failed |= !list_push(&watch->followed, *next);
        list_each (probe, &callee->blind_tails)
            planning->failed |= !list_push(&watch->blind_tails, *probe);
    }
    list_each (callee, &watch->followed)
        (*callee)->reached_from = NULL;
    return cycle;
}

bool exits_plan(struct planning *planning, const struct probe_spec *request,
                const struct body *body, int32_t entry_step, struct watch *watch) {
    *watch = (struct watch){.location = request->location};
    plan_body(planning, &(struct owner){request, watch, false}, body, entry_step);
    while (planning->unplanned.count && !planning->failed) {
        struct watch *callee = planning->unplanned.items[--planning->unplanned.count];
        struct body callee_body;
        callee->first_use = planning->plan->uses.count;
        if (planning_read_body(planning, callee->location, &callee_body)) {
            plan_body(planning, &(struct owner){request, callee, true}, &callee_body, NO_STEP);
            plan_callee_entry(planning, &callee_body, request->row);
        }
        callee->end_use = planning->plan->uses.count;
        body_clear(&callee_body);
    }
    bool cycle = gather(planning, watch, request->row);
    if (watch->blind_tails.count)
        return_sites_plan_for_callers(planning, request, &watch->blind_tails);
    return cycle;
}
