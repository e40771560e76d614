// Plans a function's entry, and chooses the way of seeing its returns.
#include "plan/planning.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "binary/symbols.h"

// Why the entry gets no uretprobe, whatever the processes say; or NULL.
static const char *why_no_uretprobe(const struct probe_spec *spec, const struct outline *outline) {
    if (outline->flaw)
        return outline->flaw;
    if (outline->loops.count)
        return "it loops to its first instruction";
    if (spec->no_uretprobe)
        return spec->no_uretprobe;
    return outline->entry.distance ? "it moves the stack pointer before any emulated instruction"
                                   : NULL;
}

static struct safety entry_safety(const struct planning *planning, const struct probe_spec *spec,
                                  const struct outline *outline, struct safety safety) {
    if (spec->entry_only)
        return (struct safety){VERDICT_UNSAFE, "only its entry is needed"};
    if (outline->is_instant && (!planning->input->raw || outline->entry.flow == FLOW_RETURN))
        return (struct safety){VERDICT_UNSAFE,
                               "it is so short that one probe sees both its entry and its return"};
    const char *reason = safety.verdict == VERDICT_UNSAFE ? NULL : why_no_uretprobe(spec, outline);
    return reason ? (struct safety){VERDICT_UNSAFE, reason} : safety;
}

static void describe(struct probe_spec *spec, const struct planned_probe *entry,
                     const struct exit_plan *exits, const char *reason) {
    bool emulated = entry->wire.trap == TRAP_EMULATED;
    const char *path = "cheap";
    if (!emulated)
        path = "stepped entry";
    else if (exits->stepped_exits)
        path = exits->emulated_exits + exits->tail_uretprobes ? "mixed" : "stepped exit";
    char returns[160];
    if (spec->has_uretprobe)
        snprintf(returns, sizeof returns, "return by the trampoline");
    else if (spec->entry_only || !exits->outline->has_exits)
        snprintf(returns, sizeof returns, "return not watched");
    else
        snprintf(returns, sizeof returns, "return at its exits (%zu emulated, %zu stepped%s%s)",
                 exits->emulated_exits, exits->stepped_exits,
                 exits->tail_uretprobes ? ", trampoline at tail jumps" : "",
                 exits->blind_tails.count ? ", after its callers' calls" : "");
    snprintf(spec->method, sizeof spec->method, "%s: entry at +%" PRIu64 " (%s); %s, %s ", path,
             entry->location.address - spec->location.address,
             emulated ? "emulated" : "single-stepped", returns,
             spec->forced ? "as asked, although" : "because");
    size_t length = strlen(spec->method);
    snprintf(spec->method + length, sizeof spec->method - length, "%s", reason);
    spec->reason = spec->method + length;
}

static void plan_return(struct planning *planning, struct probe_spec *spec,
                        const struct outline *outline, struct safety safety,
                        struct planned_probe *probe) {
    struct function_plan *function = &planning->function;
    function->entry = probe;
    function->exits = (struct exit_plan){spec->location, .outline = outline};
    bool force_uretprobe = planning->input->returns == EBPROF_RETURNS_TRAMPOLINE &&
                           !spec->entry_only && !outline->entry.distance && !outline->loops.count &&
                           outline->entry.flow != FLOW_RETURN;
    if (!force_uretprobe)
        safety = entry_safety(planning, spec, outline, safety);
    spec->forced = force_uretprobe && safety.verdict == VERDICT_UNSAFE;
    spec->has_uretprobe = force_uretprobe || safety.verdict <= VERDICT_PLAIN;
    if (spec->has_uretprobe) {
        probe->wire.flags |=
            PROBE_ENTRY_URETPROBE | (force_uretprobe                    ? PROBE_FORCED
                                     : safety.verdict == VERDICT_CLOSED ? 0
                                                                        : PROBE_GUARDED);
    } else if (!spec->entry_only && outline->has_exits) {
        exits_begin(planning, &function->exits);
    } else {
        probe->wire.flags |= PROBE_NO_RETURN;
        if (!spec->entry_only)
            safety.reason = outline->flaw ? outline->flaw : "one of its exits cannot take a probe";
    }
    function->reason = safety.reason;
}

void function_begin(struct planning *planning, struct probe_spec *spec) {
    planning->function.spec = spec;
    struct object *object = spec->location.object;
    struct safety safety = planning_safety(planning, spec->location);
    bool force_uretprobe = planning->input->returns == EBPROF_RETURNS_TRAMPOLINE;
    // The entry must not move with the way of seeing returns, which can change during a run.
    if (!spec->planned_before)
        spec->avoids_uretprobes = !force_uretprobe && safety.verdict == VERDICT_UNSAFE;
    spec->planned_before = true;
    spec->forced = spec->has_uretprobe = false;
    spec->method[0] = '\0';
    spec->reason = spec->method;
    const struct outline *outline = planning_outline(
        planning, spec->location,
        (struct outline_key){.arguments = (uint16_t)(spec->arguments | spec->is_destructor),
                             .wants_result = spec->wants_result,
                             .past_uretprobes = spec->avoids_uretprobes,
                             .for_uretprobe = force_uretprobe});
    if (!outline || (spec->skipped = outline->skipped))
        return;
    // Each jump back to the first instruction needs a probe, or it would count as a call.
    list_each (loop, &outline->loops)
        probe_set_edge(planning_probe(planning, object, *loop, spec->row), true,
                       (struct edge_action){.kind = EDGE_LOOP});
    struct planned_probe *probe = planning_probe(planning, object, outline->entry, spec->row);
    if (!probe)
        return;
    if (spec->stops_for_loader)
        probe->wire.flags |= PROBE_LOADER;
    probe->wire.entry_distance = outline->entry.distance;
    if (spec->row == NO_ROW)
        return;
    bool go = object_go_uses_registers(object, spec->location.address);
    probe->wire.row = spec->row;
    probe->wire.heap_row = spec->heap_row;
    probe->wire.entry_bytes = (uint16_t)(probe->location.address - spec->location.address);
    probe->wire.flags |= PROBE_ENTRY | (spec->is_part ? PROBE_PART : 0) |
                         (spec->is_destructor ? PROBE_DESTRUCTOR : 0) |
                         (go ? PROBE_GO_ARGUMENTS : 0);
    spec->entry_trap = probe->wire.trap;
    plan_return(planning, spec, outline, safety, probe);
}

bool function_advance(struct planning *planning) {
    struct function_plan *function = &planning->function;
    if (function->current) {
        exits_advance(planning);
        return true;
    }
    if (function->exits.blind_tails.count && callers_advance(planning))
        return true;
    if (!function->entry)
        return false;
    struct probe *wire = &function->entry->wire;
    wire->flags |= function->exits.cycles ? PROBE_TAIL_CYCLE : 0;
    if (wire->edges[0].kind == EDGE_EXIT &&
        (!(wire->flags & PROBE_BRANCH) || wire->edges[1].kind == EDGE_EXIT) &&
        !function->exits.outline->loops.count)
        wire->flags |= PROBE_INSTANT;
    describe(function->spec, function->entry, &function->exits, function->reason);
    return false;
}

void function_clear(struct function_plan *function) {
    exit_plan_free(&function->exits);
    list_free(&function->search.references);
    *function = (struct function_plan){0};
}
