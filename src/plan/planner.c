// Works out how much of the plan a new input leaves valid, and plans the rest a little at a time.
//
// Functions share probes and tail callees in too many ways for one to be taken out of a plan. So
// when the specifications or the processes' answers have changed, the plan is put together again,
// from outlines and answers that are kept: no code is read twice. Return sites are added on top.
#include "plan/planner.h"

#include <errno.h>
#include <string.h>

#include "analysis/bare_returns.h"
#include "base/clock.h"
#include "plan/planning.h"

// A specification, and its input as it was planned.
struct planned_spec {
    struct spec_input {
        const struct probe_spec *spec;
        struct code_location location;
        const char *no_uretprobe;
        uint32_t row, heap_row, arguments, registers, sources, flags;
        uint32_t callers, caller_limit;
    } input;
    struct planned_probe *entry;
};

struct planner {
    struct planning planning;
    struct plan_input last; // Its arrays may be gone.
    LIST(uint64_t) serials; // Of its processes.
    LIST(struct planned_spec) specs;
    LIST(struct return_site_request) return_sites;
    bool started, has_specs;  // Whether the plan has been begun, and all its specifications are in.
    struct answer *unchecked; // From here on, answers came from an earlier set of processes.
};

struct planner *planner_new(void) {
    return calloc(1, sizeof(struct planner));
}

static void free_callee(struct exit_plan *callee) {
    exit_plan_free(callee);
    free(callee);
}

static void free_probe(struct planned_probe *probe) {
    free(probe->points);
    free(probe);
}

static void drop_plan(struct planner *planner) {
    struct planning *planning = &planner->planning;
    function_clear(&planning->function);
    table_free(planning->plan.probes, free_probe);
    list_free(&planning->plan.uses);
    list_free(&planning->plan.return_sites);
    table_free(planning->callees, free_callee);
    list_free(&planning->unplanned);
    list_free(&planning->watched);
    planning->tail_keys = 0;
    list_free(&planning->keyed_sites);
    list_free(&planning->requested);
    list_free(&planning->tail_targets);
    list_free(&planner->specs);
    list_free(&planner->return_sites);
    planner->started = planner->has_specs = false;
}

static void drop_answers(struct planner *planner) {
    drop_plan(planner);
    table_free(planner->planning.answers, answer_free);
    planner->unchecked = NULL;
}

void planner_free(struct planner *planner) {
    if (!planner)
        return;
    drop_answers(planner);
    outlines_forget(&planner->planning.outlines, NULL);
    list_free(&planner->serials);
    free(planner);
}

void planner_forget(struct planner *planner, const struct object *object) {
    // Every probe comes from an outline.
    bool is_named = outlines_forget(&planner->planning.outlines, object);
    list_each (site, &planner->return_sites)
        is_named |= site->location.object == object;
    table_each (answer, planner->planning.answers)
        list_each (location, &answer->locations)
            is_named |= location->object == object;
    if (is_named)
        drop_answers(planner);
}

static struct spec_input input_of(const struct probe_spec *spec) {
    // A new specification may have the address of one that was freed, but was not planned before.
    uint32_t flags = spec->planned_before | spec->wants_result << 1 | spec->entry_only << 2 |
                     spec->is_part << 3 | spec->is_destructor << 4 | spec->stops_for_loader << 5 |
                     spec->is_unwinder << 6 | spec->watches_pointers << 7 | spec->way << 8 |
                     (uint32_t)spec->quiet_calls.count << 12;
    return (struct spec_input){spec,
                               spec->location,
                               spec->no_uretprobe,
                               spec->row,
                               spec->heap_row,
                               spec->arguments,
                               spec->registers,
                               spec->fetch_set | spec->keeps << 16 | spec->wants_whole_result << 24,
                               flags,
                               (uint32_t)spec->callers.count,
                               spec->caller_limit};
}

static bool only_appends_return_sites(const struct planner *planner,
                                      const struct plan_input *input) {
    bool same = planner->has_specs && input->request_count == planner->specs.count &&
                input->return_site_count >= planner->return_sites.count;
    for (size_t i = 0; same && i < planner->specs.count; i++) {
        struct spec_input now = input_of(input->requests[i]);
        same = memcmp(&now, &planner->specs.items[i].input, sizeof now) == 0;
    }
    for (size_t i = 0; same && i < planner->return_sites.count; i++) {
        const struct return_site_request *now = &input->return_sites[i],
                                         *old = &planner->return_sites.items[i];
        same = now->row == old->row && memcmp(&now->key, &old->key, sizeof now->key) == 0 &&
               memcmp(&now->location, &old->location, sizeof now->location) == 0;
    }
    return same;
}

void planner_begin(struct planner *planner, const struct plan_input *input) {
    struct planning *planning = &planner->planning;
    bool avoid_calls = input->may_meet_cet_shadow_stacks;
    bool avoid_bare_returns = input->unfiltered && space_checks_branches(NULL);
    bool same_processes = input->process_count == planner->serials.count;
    for (size_t i = 0; i < input->process_count; i++) {
        avoid_calls |= safety_space(input->processes[i])->process.cet_shadow_stack;
        avoid_bare_returns |= space_checks_branches(safety_space(input->processes[i]));
        same_processes =
            same_processes && safety_serial(input->processes[i]) == planner->serials.items[i];
    }
    const struct plan_input *last = &planner->last;
    if (planning->failed || input->returns != last->returns ||
        input->no_uretprobe != last->no_uretprobe)
        drop_answers(planner);
    if (avoid_calls != planning->avoid_calls ||
        avoid_bare_returns != planning->avoid_bare_returns ||
        input->unfiltered != last->unfiltered ||
        input->rows_come_and_go != last->rows_come_and_go ||
        !only_appends_return_sites(planner, input))
        drop_plan(planner);
    if (!same_processes)
        planner->unchecked = planning->answers;
    planner->last = *input;
    planning->input = input;
    planning->avoid_calls = avoid_calls;
    planning->avoid_bare_returns = avoid_bare_returns;
    planning->failed = false;
    planner->serials.count = 0;
    for (size_t i = 0; i < input->process_count; i++)
        planning_push(planning, &planner->serials, safety_serial(input->processes[i]));
}

static void start_specs(struct planner *planner) {
    struct planning *planning = &planner->planning;
    planning->wants_results = planning->wants_whole_results = false;
    for (size_t i = 0; i < planning->input->request_count; i++) {
        planning->wants_results |= planning->input->requests[i]->wants_result;
        planning->wants_whole_results |= planning->input->requests[i]->wants_whole_result;
        if (!planning->input->requests[i]->point.kind)
            planning_push(planning, &planning->requested, planning->input->requests[i]->location);
    }
    locations_sort(&planning->requested);
    planner->started = true;
}

static void finish_specs(struct planner *planner) {
    locations_sort(&planner->planning.tail_targets);
    list_each (spec, &planner->specs) {
        struct probe *entry = spec->entry ? &spec->entry->wire : NULL;
        if (entry && locations_contain(&planner->planning.tail_targets, spec->input.location))
            entry->flags |= PROBE_TAIL_TARGET;
        if (entry && (entry->flags & PROBE_INSTANT) && entry->trap == TRAP_EMULATED)
            entry->trap = TRAP_INSTANT;
    }
    planner->has_specs = true;
}

// False when there was nothing left to do.
static bool advance(struct planner *planner) {
    struct planning *planning = &planner->planning;
    const struct plan_input *input = planning->input;
    struct function_plan *function = &planning->function;
    if (planner->unchecked) {
        const struct answer *answer = planner->unchecked;
        if (!question_prepare(planning, answer->question))
            return true;
        planner->unchecked = answer->hh.next;
        if (!answer_still_holds(planning, answer))
            drop_answers(planner);
    } else if (!planner->started) {
        start_specs(planner);
    } else if (function->spec) {
        if (function_advance(planning))
            return true;
        planning_push(planning, &planner->specs,
                      (struct planned_spec){input_of(function->spec), function->entry});
        function_clear(function);
    } else if (planner->specs.count < input->request_count) {
        struct probe_spec *spec = input->requests[planner->specs.count];
        if (outlines_prepare(planning, spec->location.object) &&
            (!function_needs_safety(planning, spec) ||
             question_prepare(planning, (struct question){spec->location, ASK_SAFETY})))
            function_begin(planning, spec);
    } else if (!planner->has_specs) {
        finish_specs(planner);
    } else if (planner->return_sites.count < input->return_site_count) {
        const struct return_site_request *site = &input->return_sites[planner->return_sites.count];
        if (!outlines_prepare(planning, site->location.object))
            return true;
        plan_requested_site(planning, site);
        planning_push(planning, &planner->return_sites, *site);
    } else {
        list_return_sites(planning);
        table_each (probe, planning->plan.probes)
            if (trap_is_stepped(probe->wire.trap) && !(probe->wire.flags & PROBE_ENTRY))
                probe->wire.flags |= PROBE_STEPPED_RETURN;
        return false;
    }
    return true;
}

int planner_run(struct planner *planner, uint64_t deadline_ns) {
    planner->planning.deadline_ns = deadline_ns;
    while (!planner->planning.failed && advance(planner))
        if (clock_now_ns() > deadline_ns)
            return 0;
    return planner->planning.failed ? -ENOMEM : 1;
}

int planner_try_site(struct planner *planner, const struct probe_spec *spec,
                     struct code_location return_address, enum way way, uint64_t deadline_ns) {
    planner->planning.deadline_ns = deadline_ns;
    return outlines_prepare(&planner->planning, return_address.object)
               ? (int)trap_of_return_site(&planner->planning, spec, return_address,
                                          way == WAY_ANY_SITES)
               : -EAGAIN;
}

const struct plan *planner_plan(const struct planner *planner) {
    return &planner->planning.plan;
}
