#include "plan/planning.h"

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

struct safety planning_safety(const struct planning *planning, struct code_location location) {
    const struct plan_input *input = planning->input;
    if (input->returns == EBPROF_RETURNS_SITES)
        return (struct safety){VERDICT_UNSAFE, "--returns sites was given"};
    if (input->no_uretprobe)
        return (struct safety){VERDICT_UNSAFE, input->no_uretprobe};
    struct safety worst = {VERDICT_UNSAFE, "no process that maps it has been examined"};
    size_t judged = 0;
    bool may_get_code = false;
    for (size_t i = 0; i < input->process_count; i++) {
        struct safety_analysis *analysis = input->processes[i];
        if (location.object && !space_find_object(safety_space(analysis), location.object))
            continue;
        struct safety safety = location.object ? safety_of_function(analysis, location)
                                               : safety_of_unknown_function(analysis);
        if (!judged || safety.verdict > worst.verdict)
            worst = safety;
        judged++;
        may_get_code |= safety_process_traits(analysis)->may_get_code;
    }
    // One target's link hooks in the others too, so none of them can decline when it gets new code.
    if (judged > 1 && may_get_code && worst.verdict != VERDICT_CLOSED &&
        worst.verdict != VERDICT_UNSAFE)
        return (struct safety){VERDICT_UNSAFE,
                               "several targets share it, and one may load new code"};
    return worst;
}

struct placement_rules planning_exit_rules(const struct planning *planning,
                                           const struct object *object, bool wants_result) {
    return (struct placement_rules){wants_result ? result_registers(object_facts(object)->go) : 0,
                                    planning->avoid_calls};
}

struct planned_probe *planning_probe(struct planning *planning, const struct body *body,
                                     int32_t step, uint32_t row) {
    struct planned_probe *probe = probe_for(&planning->plan->probes, body, step, row);
    return probe && list_push(&planning->plan->uses, (struct probe_use){probe, row}) ? probe : NULL;
}

bool planning_read_body(struct planning *planning, struct code_location location,
                        struct body *body) {
    struct code_index *index =
        code_index_of(routines_indexes(planning->input->routines), location.object);
    *body = (struct body){0};
    planning->failed |= !index || !body_read(index, location.address, body);
    return body->steps.count != 0;
}
