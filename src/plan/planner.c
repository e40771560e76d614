#include "plan/planner.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "plan/exits.h"
#include "plan/return_sites.h"

// Each jump back to the first instruction must announce itself, or it would count as a call.
static const char *plan_loops(struct planning *planning, const struct body *body, uint32_t row) {
    list_each (step, &body->steps)
        if (body_may_restart_at(body, step) && step->instruction.probe == PROBE_REFUSED)
            return "it loops to its first instruction by a jump that cannot take a probe";
    list_each (step, &body->steps) {
        if (!body_may_restart_at(body, step))
            continue;
        struct planned_site *site =
            planning_site(planning, body, (int32_t)(step - body->steps.items), row);
        if (site)
            site_set_arm(site, true, (struct arm){.kind = ARM_LOOP});
        planning->failed |= !site;
    }
    return NULL;
}

// Says why the entry is not hooked, or gives the hook's verdict.
static struct ruling judge_entry(const struct planning *planning, struct plan_request *request,
                                 const struct body *body, struct entry_place entry) {
    if ((!planning->input->raw || body->steps.items[entry.step].instruction.flow == FLOW_RETURN) &&
        is_instant(body, entry.step,
                   planning_exit_rules(planning, body->object, request->wants_result)))
        return (struct ruling){VERDICT_UNSAFE,
                               "it is so short that one probe sees both its entry and its return"};
    struct ruling ruling = planning_judge(planning, request->place);
    if (ruling.verdict == VERDICT_UNSAFE)
        return ruling;
    if (body->flaw)
        return (struct ruling){VERDICT_UNSAFE, body->flaw};
    if (body_loops_to_entry(body))
        return (struct ruling){VERDICT_UNSAFE, "it loops to its first instruction"};
    if (request->no_hooks)
        return (struct ruling){VERDICT_UNSAFE, request->no_hooks};
    if (entry.distance)
        return (struct ruling){VERDICT_UNSAFE,
                               "it moves the stack pointer before any emulated instruction"};
    return ruling;
}

static void describe(struct plan_request *request, const struct planned_site *entry,
                     const struct watch *watch) {
    bool emulated = entry->wire.probe == PROBE_EMULATED;
    const char *path = "cheap";
    if (!emulated)
        path = "stepped entry";
    else if (watch->stepped_exits)
        path = watch->emulated_exits + watch->tail_hooks ? "mixed" : "stepped exit";
    char returns[160];
    if (request->entry_only || (!request->hooked && !watch->possible))
        snprintf(returns, sizeof returns, "return not watched");
    else if (request->hooked)
        snprintf(returns, sizeof returns, "return by the trampoline");
    else
        snprintf(returns, sizeof returns, "return at its exits (%zu emulated, %zu stepped%s%s)",
                 watch->emulated_exits, watch->stepped_exits,
                 watch->tail_hooks ? ", trampoline at tail jumps" : "",
                 watch->blind_tails.count ? ", after its callers' calls" : "");
    snprintf(request->method, sizeof request->method, "%s: entry at +%" PRIu64 " (%s); %s, %s %s",
             path, entry->place.address - request->place.address,
             emulated ? "emulated" : "single-stepped", returns,
             request->forced ? "as asked, although" : "because", request->reason);
}

static void plan_return(struct planning *planning, struct plan_request *request,
                        const struct body *body, struct entry_place entry,
                        struct planned_site *site) {
    struct watch watch = {0};
    struct ruling ruling = {VERDICT_UNSAFE, "only its entry is needed"};
    if (!request->entry_only)
        ruling = judge_entry(planning, request, body, entry);
    bool loops = body_loops_to_entry(body);
    bool insists = planning->input->returns == EBPROF_RETURNS_TRAMPOLINE && !request->entry_only &&
                   !entry.distance && !loops &&
                   body->steps.items[entry.step].instruction.flow != FLOW_RETURN;
    if (insists)
        ruling = planning_judge(planning, request->place);
    request->forced = insists && ruling.verdict == VERDICT_UNSAFE;
    request->hooked = insists || ruling.verdict <= VERDICT_PLAIN;
    if (request->hooked) {
        site->wire.flags |= SITE_HOOKS_ENTRY | (insists                            ? SITE_FORCED
                                                : ruling.verdict == VERDICT_CLOSED ? 0
                                                                                   : SITE_GUARDED);
    } else if (!request->entry_only) {
        if (exits_plan(planning, request, body, entry.step, &watch))
            site->wire.flags |= SITE_TAIL_CYCLE;
        if (!watch.possible)
            ruling.reason = body->flaw ? body->flaw : "one of its exits cannot take a probe";
    }
    if (!request->hooked && !watch.possible)
        site->wire.flags |= SITE_NO_RETURN;
    if (site->wire.arms[0].kind == ARM_EXIT &&
        (!(site->wire.flags & SITE_BRANCH) || site->wire.arms[1].kind == ARM_EXIT) && !loops)
        site->wire.flags |= SITE_INSTANT;
    request->reason = ruling.reason;
    describe(request, site, &watch);
    watch_clear(&watch);
}

static const char *plan_function(struct planning *planning, struct plan_request *request,
                                 const struct body *body, struct planned_site **entry_site) {
    bool go = object_go_uses_registers(request->place.object, request->place.address);
    struct placement_rules rules = {
        argument_registers(request->arguments | request->is_destructor, go), planning->avoid_calls};
    // The choice must not depend on the way of seeing returns, which can change during a run.
    if (!request->planned_before)
        request->avoids_hooks = planning->input->returns != EBPROF_RETURNS_TRAMPOLINE &&
                                planning_judge(planning, request->place).verdict == VERDICT_UNSAFE;
    request->planned_before = true;
    struct entry_place entry = request->avoids_hooks ? place_entry_past_hooks(body, rules)
                                                     : place_entry(body, body->entry, rules);
    if (planning->input->returns == EBPROF_RETURNS_TRAMPOLINE && entry.distance) {
        struct entry_place hook = place_hook(body, rules);
        if (hook.step != NO_STEP)
            entry = hook;
    }
    if (entry.step == NO_STEP)
        return "no instruction near its entry can take a probe";
    const char *flaw = plan_loops(planning, body, request->row);
    if (flaw)
        return flaw;
    struct planned_site *site = planning_site(planning, body, entry.step, request->row);
    planning->failed |= !site;
    if (!site)
        return NULL;
    if (request->is_loader_hook)
        site->wire.flags |= SITE_LOADER;
    site->wire.entry_distance = entry.distance;
    if (request->row == NO_ROW)
        return NULL;
    site->wire.row = request->row;
    site->wire.heap_row = request->heap_row;
    site->wire.entry_bytes = (uint16_t)(site->place.address - request->place.address);
    site->wire.flags |= SITE_ENTRY | (request->is_part ? SITE_PART : 0) |
                        (request->is_destructor ? SITE_DESTRUCTOR : 0) |
                        (go ? SITE_GO_ARGUMENTS : 0);
    request->entry_probe = site->wire.probe;
    *entry_site = site;
    plan_return(planning, request, body, entry, site);
    return NULL;
}

static void mark_tail_targets(struct planning *planning, struct planned_site **entries) {
    places_sort(&planning->tail_targets);
    for (size_t i = 0; i < planning->input->request_count; i++)
        if (entries[i] &&
            places_contain(&planning->tail_targets, planning->input->requests[i]->place))
            entries[i]->wire.flags |= SITE_TAIL_TARGET;
}

static void free_watch(struct watch *watch) {
    watch_clear(watch);
    free(watch);
}

bool plan_make(const struct plan_input *input, struct plan *plan) {
    *plan = (struct plan){0};
    struct planning planning = {
        .input = input, .plan = plan, .avoid_calls = input->may_meet_shadow_stacks};
    for (size_t i = 0; i < input->judge_count; i++)
        planning.avoid_calls |= judge_image(input->judges[i])->process.shadow_stack;
    for (size_t i = 0; i < input->request_count; i++)
        planning.wants_results |= input->requests[i]->wants_result;
    struct planned_site **entries = calloc(input->request_count + 1, sizeof(struct planned_site *));
    if (!entries)
        return false;
    for (size_t i = 0; i < input->request_count; i++)
        planning.failed |= !list_push(&planning.requested, input->requests[i]->place);
    places_sort(&planning.requested);
    for (size_t i = 0; i < input->request_count && !planning.failed; i++) {
        struct plan_request *request = input->requests[i];
        struct body body = {0};
        request->forced = request->hooked = false;
        request->skipped = why_not_a_function(request->place.object, request->place.address);
        if (!request->skipped)
            request->skipped = planning_read_body(&planning, request->place, &body)
                                   ? plan_function(&planning, request, &body, &entries[i])
                                   : "its first instruction does not decode";
        body_clear(&body);
    }
    if (!planning.failed) {
        landings_plan_requested(&planning);
        mark_tail_targets(&planning, entries);
        for (struct planned_site *site = plan->sites; site; site = site->hh.next)
            if ((site->wire.flags & SITE_INSTANT) && site->wire.probe == PROBE_EMULATED)
                site->wire.probe = PROBE_INSTANT;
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
    site_table_free(&plan->sites);
    list_free(&plan->uses);
    list_free(&plan->landings);
}

void plan_want(struct plan *plan, bool (*is_chosen)(uint32_t row, const void *context),
               const void *context) {
    list_each (use, &plan->uses)
        use->site->wanted = false;
    list_each (use, &plan->uses)
        use->site->wanted |= is_chosen(use->row, context);
}
