// Plans a function's entry, and the way of seeing its returns.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "binary/symbols.h"
#include "plan/planning.h"

enum { MAX_TAIL_CALLERS = 128 };

static const char *const TOO_BUSY = "its other probes were hit over ten times for each call";

// Only allocators are given a uretprobe unasked, since the heap may miss no return.
static struct safety entry_safety(struct planning *planning, const struct probe_spec *spec,
                                  const struct outline *outline) {
    if (spec->entry_only)
        return (struct safety){false, "only its entry is needed"};
    if (outline->is_instant)
        return (struct safety){false,
                               "it is so short that one probe sees both its entry and its return"};
    if (!spec->heap_row)
        return (struct safety){false, "that cannot harm the target"};
    struct safety safety = planning_safety(planning, spec->location);
    const char *reason = outline->flaw ?: spec->no_uretprobe;
    if (outline->loops.count)
        reason = "it loops to its first instruction";
    else if (outline->entry.distance)
        reason = "it moves the stack pointer before any emulated instruction";
    return safety.is_proved && reason ? (struct safety){false, reason} : safety;
}

static void describe(struct probe_spec *spec, const struct function_plan *function) {
    const struct exit_plan *exits = &function->exits;
    bool emulated = !trap_is_stepped(function->entry->wire.trap);
    const char *path = "cheap";
    if (!emulated)
        path = "stepped entry";
    else if (exits->stepped_exits)
        path = exits->emulated_exits ? "mixed" : "stepped exit";
    char returns[160] = "return after its callers' calls";
    if (spec->has_uretprobe)
        snprintf(returns, sizeof returns, "return by the trampoline");
    else if (function->entry->wire.flags & PROBE_NO_RETURN)
        snprintf(returns, sizeof returns, "return not watched");
    else if (!way_is_sites(spec->way))
        snprintf(returns, sizeof returns, "return at its exits (%zu emulated, %zu stepped%s)",
                 exits->emulated_exits, exits->stepped_exits,
                 exits->blind_tails.count ? ", after its callers' calls" : "");
    snprintf(spec->method, sizeof spec->method, "%s: entry at +%" PRIu64 " (%s); %s, %s ", path,
             function->entry->location.address - spec->location.address,
             emulated ? "emulated" : "single-stepped", returns,
             spec->forced ? "as asked, although" : "because");
    size_t length = strlen(spec->method);
    snprintf(spec->method + length, sizeof spec->method - length, "%s", function->reason);
    spec->reason = spec->method + length;
}

// Whether something other than its own exits might serve it better.
static bool may_move(struct planning *planning, const struct probe_spec *spec,
                     const struct outline *outline) {
    bool gains = outline->tails.count;
    list_each (exit, &outline->exits)
        gains |= trap_is_stepped(planning_trap(planning, spec->location.object, *exit)) &&
                 exit->vertex != outline->entry.vertex;
    // Probes for every process meet every layout, so callers in other objects would never be known.
    return gains && !spec->heap_row && !outline->pops_arguments &&
           (!planning->input->unfiltered || callers_are_all_known(planning, spec->location));
}

static void plan_exits_or_sites(struct planning *planning, struct probe_spec *spec,
                                const struct outline *outline) {
    struct function_plan *function = &planning->function;
    struct probe *wire = &function->entry->wire;
    spec->has_tails = outline->tails.count;
    spec->is_movable = way_is_sites(spec->way) || may_move(planning, spec, outline);
    wire->flags |= (spec->is_movable ? PROBE_LEARNS : 0) | (spec->has_tails ? PROBE_MAY_JUMP : 0);
    if (!way_is_sites(spec->way)) {
        exits_begin(planning, &function->exits);
        if (spec->way == WAY_OWN_EXITS)
            function->reason = "its tail callees were called over ten times as often as it";
        return;
    }
    // An exit at the entry's own probe costs nothing.
    list_each (exit, &outline->exits)
        if (exit->vertex == outline->entry.vertex)
            probe_set_edge(function->entry, exit->taken,
                           (struct edge_action){exit->distance, EDGE_EXIT, exit->from_fp});
    function->reason = "its exits cost more";
}

static void plan_return(struct planning *planning, struct probe_spec *spec,
                        const struct outline *outline) {
    struct function_plan *function = &planning->function;
    struct probe *wire = &function->entry->wire;
    function->exits = (struct exit_plan){spec->location, .outline = outline};
    bool forced = planning->input->returns == EBPROF_RETURNS_TRAMPOLINE && !spec->entry_only &&
                  !outline->entry.distance && !outline->loops.count &&
                  outline->entry.flow != FLOW_RETURN;
    struct safety safety =
        forced ? planning_safety(planning, spec->location) : entry_safety(planning, spec, outline);
    function->reason = safety.reason;
    spec->forced = forced && !safety.is_proved;
    spec->has_uretprobe = forced || safety.is_proved;
    if (spec->has_uretprobe) {
        wire->flags |= PROBE_URETPROBE | (forced ? PROBE_FORCED : 0);
    } else if (!spec->entry_only && outline->has_exits && spec->way != WAY_NONE) {
        plan_exits_or_sites(planning, spec, outline);
    } else {
        wire->flags |= PROBE_NO_RETURN;
        if (!spec->entry_only)
            function->reason = spec->way == WAY_NONE
                                   ? TOO_BUSY
                                   : outline->flaw ?: "one of its exits cannot take a probe";
    }
}

// No jump says when a call runs on into the next function, so its entry announces that. Otherwise
// that function's entry, if it is probed, would take the call for one that was unwound.
static void plan_fall_through(struct planning *planning, struct planned_probe *entry,
                              const struct outline *outline) {
    planning_push(planning, &planning->tail_targets,
                  (struct code_location){entry->location.object, outline->falls_into});
    for (int taken = 0; taken <= !!(entry->wire.flags & PROBE_BRANCH); taken++)
        if (entry->wire.edges[taken].kind == EDGE_NONE)
            entry->wire.edges[taken] = (struct edge_action){outline->entry.distance, EDGE_TAIL, 0};
}

static bool is_quiet(const struct probe_spec *spec, elf_address call) {
    list_each (quiet, &spec->quiet_calls)
        if (quiet->object == spec->location.object && quiet->address == call)
            return true;
    return false;
}

static void plan_pointer_calls(struct planning *planning, const struct probe_spec *spec,
                               const struct outline *outline) {
    list_each (call, &outline->pointer_calls) {
        if (is_quiet(spec, call->point.address) ||
            (planning->avoid_calls && flow_is_call(call->point.flow)))
            continue;
        struct planned_probe *probe =
            planning_probe(planning, spec->location.object, call->point, spec->row);
        if (!probe)
            return;
        probe->wire.flags |= PROBE_POINTER_CALL;
        probe->wire.row = spec->row;
        probe->wire.jump = call->operand;
    }
}

bool function_needs_safety(const struct planning *planning, const struct probe_spec *spec) {
    return !spec->point.kind && !spec->bytecode &&
           (spec->heap_row || planning->input->returns == EBPROF_RETURNS_TRAMPOLINE);
}

void function_begin(struct planning *planning, struct probe_spec *spec) {
    planning->function.spec = spec;
    if (spec->point.kind || spec->bytecode) {
        (spec->bytecode ? plan_interpreter : plan_point)(planning, spec);
        return;
    }
    struct object *object = spec->location.object;
    bool forced = planning->input->returns == EBPROF_RETURNS_TRAMPOLINE;
    // The entry must not move with the way of seeing returns, which can change during a run.
    if (!spec->planned_before)
        spec->avoids_uretprobes =
            !forced && !(spec->heap_row && planning_safety(planning, spec->location).is_proved);
    spec->planned_before = true;
    spec->forced = spec->has_uretprobe = spec->is_movable = false;
    spec->method[0] = '\0';
    spec->reason = spec->method;
    const struct outline *outline =
        planning_outline(planning, spec->location,
                         (struct outline_key){.arguments = spec->arguments | spec->is_destructor,
                                              .registers = spec->registers,
                                              .keeps = spec->keeps,
                                              .wants_result = spec->wants_result,
                                              .past_uretprobes = spec->avoids_uretprobes,
                                              .for_uretprobe = !spec->avoids_uretprobes && forced});
    if (!outline || (spec->skipped = outline->skipped))
        return;
    // Each jump back to the first instruction needs a probe, or it would count as a call.
    // With no row there is no entry to take the mark off again, and another call would get it.
    if (spec->row != NO_ROW)
        list_each (loop, &outline->loops)
            probe_set_edge(planning_probe(planning, object, *loop, spec->row), true,
                           (struct edge_action){.kind = EDGE_LOOP});
    struct planned_probe *probe = planning_probe(planning, object, outline->entry, spec->row);
    if (!probe)
        return;
    probe->wire.flags |=
        (spec->stops_for_loader ? PROBE_LOADER : 0) | (spec->is_unwinder ? PROBE_UNWINDER : 0);
    probe->wire.entry_distance = outline->entry.distance;
    if (spec->row == NO_ROW)
        return;
    bool go = object_go_uses_registers(object, spec->location.address);
    probe->wire.row = spec->row;
    probe->wire.heap_row = spec->heap_row;
    probe->wire.link_offset = outline->link_offset;
    probe->wire.fetch_set = spec->fetch_set;
    probe->wire.entry_bytes = (uint16_t)(probe->location.address - spec->location.address);
    probe->wire.flags |= PROBE_ENTRY | (spec->is_part ? PROBE_PART : 0) |
                         (spec->is_destructor ? PROBE_DESTRUCTOR : 0) |
                         (go ? PROBE_GO_ARGUMENTS : 0);
    spec->entry_trap = probe->wire.trap;
    spec->entry_address = probe->location.address;
    spec->entry_identity = probe->wire.identity;
    planning->function.entry = probe;
    plan_return(planning, spec, outline);
    if (spec->watches_pointers)
        plan_pointer_calls(planning, spec, outline);
    if (outline->falls_into)
        plan_fall_through(planning, probe, outline);
}

// Returns whether there may be more.
static bool plan_next_caller(struct planning *planning) {
    struct function_plan *function = &planning->function;
    const struct probe_spec *spec = function->spec;
    bool at_sites = spec->is_movable && way_is_sites(spec->way);
    if (!at_sites && !function->exits.blind_tails.count)
        return false;
    if (!function->search.object)
        callers_begin(planning, at_sites ? spec->caller_limit : MAX_TAIL_CALLERS);
    struct code_location call;
    bool was_seen = function->seen_callers < spec->callers.count;
    if (was_seen) {
        call = spec->callers.items[function->seen_callers];
        if (!outlines_prepare(planning, call.object))
            return true;
        call.address--;
        function->seen_callers++;
    } else if (!callers_next(planning, &call)) {
        return false;
    }
    if (call.object && at_sites)
        plan_caller(planning, call, was_seen);
    else if (call.object)
        plan_caller_of_tails(planning, call);
    return true;
}

bool function_advance(struct planning *planning) {
    struct function_plan *function = &planning->function;
    if (function->current) {
        exits_advance(planning);
        return true;
    }
    if (!function->entry)
        return false;
    if (plan_next_caller(planning))
        return true;
    struct probe *wire = &function->entry->wire;
    wire->flags |= function->exits.cycles ? PROBE_TAIL_CYCLE : 0;
    if (wire->edges[0].kind == EDGE_EXIT &&
        (!(wire->flags & PROBE_BRANCH) || wire->edges[1].kind == EDGE_EXIT) &&
        !function->exits.outline->loops.count)
        wire->flags |= PROBE_INSTANT;
    function->spec->follows_tails = function->exits.followed.count;
    describe(function->spec, function);
    return false;
}

void function_clear(struct function_plan *function) {
    exit_plan_free(&function->exits);
    list_free(&function->search.references);
    *function = (struct function_plan){0};
}
