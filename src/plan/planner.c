#include "plan/planner.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "plan/exits.h"
#include "plan/return_sites.h"

// Each jump back to the first instruction must announce itself, or it would count as a call.
static const char *plan_loops(struct planning *planning, const struct body *body, uint32_t row) {
    list_each (step, &body->steps)
        if (body_may_restart_at(body, step) && step->instruction.trap == TRAP_REFUSED)
            return "it loops to its first instruction by a jump that cannot take a probe";
    list_each (step, &body->steps) {
        if (!body_may_restart_at(body, step))
            continue;
        struct planned_probe *probe =
            planning_probe(planning, body, (int32_t)(step - body->steps.items), row);
        if (probe)
            probe_set_edge(probe, true, (struct edge_action){.kind = EDGE_LOOP});
        planning->failed |= !probe;
    }
    return NULL;
}

// Says why the entry is not hooked, or gives the hook's verdict.
static struct safety entry_safety(const struct planning *planning, struct probe_spec *request,
                                  const struct body *body, struct entry_place entry) {
    if ((!planning->input->raw || body->steps.items[entry.step].instruction.flow == FLOW_RETURN) &&
        is_instant(body, entry.step,
                   planning_exit_rules(planning, body->object, request->wants_result)))
        return (struct safety){VERDICT_UNSAFE,
                               "it is so short that one probe sees both its entry and its return"};
    struct safety safety = planning_safety(planning, request->location);
    if (safety.verdict == VERDICT_UNSAFE)
        return safety;
    if (body->flaw)
        return (struct safety){VERDICT_UNSAFE, body->flaw};
    if (body_loops_to_entry(body))
        return (struct safety){VERDICT_UNSAFE, "it loops to its first instruction"};
    if (request->no_uretprobe)
        return (struct safety){VERDICT_UNSAFE, request->no_uretprobe};
    if (entry.distance)
        return (struct safety){VERDICT_UNSAFE,
                               "it moves the stack pointer before any emulated instruction"};
    return safety;
}

static void describe(struct probe_spec *request, const struct planned_probe *entry,
                     const struct watch *watch) {
    bool emulated = entry->wire.trap == TRAP_EMULATED;
    const char *path = "cheap";
    if (!emulated)
        path = "stepped entry";
    else if (watch->stepped_exits)
        path = watch->emulated_exits + watch->tail_uretprobes ? "mixed" : "stepped exit";
    char returns[160];
    if (request->entry_only || (!request->has_uretprobe && !watch->possible))
        snprintf(returns, sizeof returns, "return not watched");
    else if (request->has_uretprobe)
        snprintf(returns, sizeof returns, "return by the trampoline");
    else
        snprintf(returns, sizeof returns, "return at its exits (%zu emulated, %zu stepped%s%s)",
                 watch->emulated_exits, watch->stepped_exits,
                 watch->tail_uretprobes ? ", trampoline at tail jumps" : "",
                 watch->blind_tails.count ? ", after its callers' calls" : "");
    snprintf(request->method, sizeof request->method, "%s: entry at +%" PRIu64 " (%s); %s, %s %s",
             path, entry->location.address - request->location.address,
             emulated ? "emulated" : "single-stepped", returns,
             request->forced ? "as asked, although" : "because", request->reason);
}

static void plan_return(struct planning *planning, struct probe_spec *request,
                        const struct body *body, struct entry_place entry,
                        struct planned_probe *probe) {
    struct watch watch = {0};
    struct safety safety = {VERDICT_UNSAFE, "only its entry is needed"};
    if (!request->entry_only)
        safety = entry_safety(planning, request, body, entry);
    bool loops = body_loops_to_entry(body);
    bool insists = planning->input->returns == EBPROF_RETURNS_TRAMPOLINE && !request->entry_only &&
                   !entry.distance && !loops &&
                   body->steps.items[entry.step].instruction.flow != FLOW_RETURN;
    if (insists)
        safety = planning_safety(planning, request->location);
    request->forced = insists && safety.verdict == VERDICT_UNSAFE;
    request->has_uretprobe = insists || safety.verdict <= VERDICT_PLAIN;
    if (request->has_uretprobe) {
        probe->wire.flags |=
            PROBE_ENTRY_URETPROBE | (insists                            ? PROBE_FORCED
                                     : safety.verdict == VERDICT_CLOSED ? 0
                                                                        : PROBE_GUARDED);
    } else if (!request->entry_only) {
        if (exits_plan(planning, request, body, entry.step, &watch))
            probe->wire.flags |= PROBE_TAIL_CYCLE;
        if (!watch.possible)
            safety.reason = body->flaw ? body->flaw : "one of its exits cannot take a probe";
    }
    if (!request->has_uretprobe && !watch.possible)
        probe->wire.flags |= PROBE_NO_RETURN;
    if (probe->wire.edges[0].kind == EDGE_EXIT &&
        (!(probe->wire.flags & PROBE_BRANCH) || probe->wire.edges[1].kind == EDGE_EXIT) && !loops)
        probe->wire.flags |= PROBE_INSTANT;
    request->reason = safety.reason;
    describe(request, probe, &watch);
    watch_clear(&watch);
}

static const char *plan_function(struct planning *planning, struct probe_spec *request,
                                 const struct body *body, struct planned_probe **entry_probe) {
    bool go = object_go_uses_registers(request->location.object, request->location.address);
    struct placement_rules rules = {
        argument_registers(request->arguments | request->is_destructor, go), planning->avoid_calls};
    // The choice must not depend on the way of seeing returns, which can change during a run.
    if (!request->planned_before)
        request->avoids_uretprobes =
            planning->input->returns != EBPROF_RETURNS_TRAMPOLINE &&
            planning_safety(planning, request->location).verdict == VERDICT_UNSAFE;
    request->planned_before = true;
    struct entry_place entry = request->avoids_uretprobes ? place_entry_past_uretprobes(body, rules)
                                                          : place_entry(body, body->entry, rules);
    if (planning->input->returns == EBPROF_RETURNS_TRAMPOLINE && entry.distance) {
        struct entry_place uretprobe_place = place_uretprobe(body, rules);
        if (uretprobe_place.step != NO_STEP)
            entry = uretprobe_place;
    }
    if (entry.step == NO_STEP)
        return "no instruction near its entry can take a probe";
    const char *flaw = plan_loops(planning, body, request->row);
    if (flaw)
        return flaw;
    struct planned_probe *probe = planning_probe(planning, body, entry.step, request->row);
    planning->failed |= !probe;
    if (!probe)
        return NULL;
    if (request->stops_for_loader)
        probe->wire.flags |= PROBE_LOADER;
    probe->wire.entry_distance = entry.distance;
    if (request->row == NO_ROW)
        return NULL;
    probe->wire.row = request->row;
    probe->wire.heap_row = request->heap_row;
    probe->wire.entry_bytes = (uint16_t)(probe->location.address - request->location.address);
    probe->wire.flags |= PROBE_ENTRY | (request->is_part ? PROBE_PART : 0) |
                         (request->is_destructor ? PROBE_DESTRUCTOR : 0) |
                         (go ? PROBE_GO_ARGUMENTS : 0);
    request->entry_trap = probe->wire.trap;
    *entry_probe = probe;
    plan_return(planning, request, body, entry, probe);
    return NULL;
}

static void mark_tail_targets(struct planning *planning, struct planned_probe **entries) {
    locations_sort(&planning->tail_targets);
    for (size_t i = 0; i < planning->input->request_count; i++)
        if (entries[i] &&
            locations_contain(&planning->tail_targets, planning->input->requests[i]->location))
            entries[i]->wire.flags |= PROBE_TAIL_TARGET;
}

static void free_watch(struct watch *watch) {
    watch_clear(watch);
    free(watch);
}

bool plan_make(const struct plan_input *input, struct plan *plan) {
    *plan = (struct plan){0};
    struct planning planning = {
        .input = input, .plan = plan, .avoid_calls = input->may_meet_cet_shadow_stacks};
    for (size_t i = 0; i < input->process_count; i++)
        planning.avoid_calls |= safety_space(input->processes[i])->process.cet_shadow_stack;
    for (size_t i = 0; i < input->request_count; i++)
        planning.wants_results |= input->requests[i]->wants_result;
    struct planned_probe **entries =
        calloc(input->request_count + 1, sizeof(struct planned_probe *));
    if (!entries)
        return false;
    for (size_t i = 0; i < input->request_count; i++)
        planning.failed |= !list_push(&planning.requested, input->requests[i]->location);
    locations_sort(&planning.requested);
    for (size_t i = 0; i < input->request_count && !planning.failed; i++) {
        struct probe_spec *request = input->requests[i];
        struct body body = {0};
        request->forced = request->has_uretprobe = false;
        request->skipped = why_not_a_function(request->location.object, request->location.address);
        if (!request->skipped)
            request->skipped = planning_read_body(&planning, request->location, &body)
                                   ? plan_function(&planning, request, &body, &entries[i])
                                   : "its first instruction does not decode";
        body_clear(&body);
    }
    if (!planning.failed) {
        return_sites_plan_requested(&planning);
        mark_tail_targets(&planning, entries);
        for (struct planned_probe *probe = plan->probes; probe; probe = probe->hh.next)
            if ((probe->wire.flags & PROBE_INSTANT) && probe->wire.trap == TRAP_EMULATED)
                probe->wire.trap = TRAP_INSTANT;
    }
    free(entries);
    table_free(planning.callees, free_watch);
    list_free(&planning.unplanned);
    list_free(&planning.tail_targets);
    list_free(&planning.requested);
    if (planning.failed)
        plan_clear(plan);
    return !planning.failed;
}

void plan_clear(struct plan *plan) {
    probe_table_free(&plan->probes);
    list_free(&plan->uses);
    list_free(&plan->return_sites);
}

void plan_want(struct plan *plan, bool (*is_chosen)(uint32_t row, const void *context),
               const void *context) {
    list_each (use, &plan->uses)
        use->probe->wanted = false;
    list_each (use, &plan->uses)
        use->probe->wanted |= is_chosen(use->row, context);
}

struct planner {
    const struct plan_input *input;
    struct plan plan;
};

struct planner *planner_new(void) {
    return calloc(1, sizeof(struct planner));
}

void planner_free(struct planner *planner) {
    if (planner)
        plan_clear(&planner->plan);
    free(planner);
}

void planner_begin(struct planner *planner, const struct plan_input *input) {
    planner->input = input;
    plan_clear(&planner->plan);
}

int planner_run(struct planner *planner, uint64_t deadline_ns) {
    (void)deadline_ns;
    return plan_make(planner->input, &planner->plan) ? 1 : -ENOMEM;
}

const struct plan *planner_plan(const struct planner *planner) {
    return &planner->plan;
}

void planner_forget(struct planner *planner, const struct object *object) {
    (void)object;
    plan_clear(&planner->plan);
}
