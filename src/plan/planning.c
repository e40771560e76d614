#include "plan/planning.h"

#include "binary/symbols.h"

#include <string.h>

static int compare_locations(const void *left, const void *right) {
    return memcmp(left, right, sizeof(struct code_location));
}

void locations_sort(struct locations *locations) {
    list_sort(locations, compare_locations);
}

bool locations_contain(const struct locations *sorted, struct code_location location) {
    return sorted->count &&
           bsearch(&location, sorted->items, sorted->count, sizeof location, compare_locations);
}

const struct outline *planning_outline(struct planning *planning, struct code_location location,
                                       struct outline_key key) {
    key.address = location.address;
    key.wants_whole_result = key.wants_result && planning->wants_whole_results;
    key.avoid_calls = planning->avoid_calls;
    key.avoid_bare_returns = planning->avoid_bare_returns;
    const struct outline *outline =
        outline_of(&planning->outlines, planning->input->routines, location.object, key);
    planning->failed |= !outline;
    return outline;
}

// A function's first byte is where other tools put uretprobes, which the kernel sets up from SP as
// the program has left it. And a CET shadow stack would not be popped.
enum trap_kind planning_trap(const struct planning *planning, struct object *object,
                             struct probe_point point) {
    if (point.trap != TRAP_RETURN || !planning->input->performs_returns || planning->avoid_calls)
        return point.trap;
    const struct extent *function = object_extent_at(object, point.address);
    return function && function->start != point.address ? TRAP_PERFORMED_RETURN : TRAP_RETURN;
}

struct planned_probe *planning_probe(struct planning *planning, struct object *object,
                                     struct probe_point point, uint32_t row) {
    struct plan *plan = &planning->plan;
    struct code_location location = {object, point.address};
    size_t count = HASH_COUNT(plan->probes);
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): hashed as bytes.
    struct planned_probe *probe = table_find_or_add(plan->probes, location, location);
    if (HASH_COUNT(plan->probes) != count) {
        const struct object_facts *facts = object_facts(object);
        probe->wire.trap = planning_trap(planning, object, point);
        probe->wire.row = row;
        probe->wire.identity = (uint32_t)(facts->inode * 0x9e3779b1U + location.address);
        probe->wire.flags = object_may_run_on_goroutine(object, location.address) ? PROBE_GO : 0;
        if (probe->wire.trap == TRAP_PERFORMED_RETURN)
            probe->wire.flags |= PROBE_PERFORMS_RETURN;
        if (point.flow == FLOW_BRANCH) {
            probe->wire.flags |= PROBE_BRANCH;
            probe->wire.condition = point.condition;
        }
        planning->failed |= !object_offset_of(object, location.address, &probe->offset);
    }
    planning->failed |= !probe || !list_push(&plan->uses, (struct probe_use){probe, row});
    return planning->failed ? NULL : probe;
}

void probe_set_edge(struct planned_probe *probe, bool taken, struct edge_action action) {
    if (!probe)
        return;
    struct edge_action *old = &probe->wire.edges[taken && (probe->wire.flags & PROBE_BRANCH)];
    // A function's own exit also ends the calls that jumped to it.
    if (old->kind == EDGE_NONE || (old->kind == EDGE_CALLEE_EXIT && action.kind == EDGE_EXIT) ||
        action.kind == EDGE_LOOP)
        *old = action;
}
