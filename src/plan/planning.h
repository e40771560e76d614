// What the parts of the planner share while a plan is being made.
#ifndef EBPROF_PLAN_PLANNING_H
#define EBPROF_PLAN_PLANNING_H

#include "plan/placement.h"
#include "plan/planner.h"

struct planned_probes {
    struct planned_probe **items;
    size_t count;
};

// How one function's returns are watched without a hook at its entry.
struct watch {
    struct code_location location;
    bool possible;
    size_t emulated_exits, stepped_exits, tail_uretprobes;
    LIST(struct watch *) followed; // Tail callees whose own exits are probed.
    struct planned_probes blind_tails;
    size_t first_use, end_use;        // A callee's sites, among the plan's uses.
    const struct watch *reached_from; // The function for which it was last counted.
    UT_hash_handle hh;
};

struct locations {
    struct code_location *items;
    size_t count;
};

struct planning {
    const struct plan_input *input;
    struct plan *plan;
    struct watch *callees; // By place.
    LIST(struct watch *) unplanned;
    struct locations requested, tail_targets;
    bool avoid_calls, wants_results;
    bool failed; // For want of memory.
};

// The worst over the processes that map the function; with no object, of an unknown function.
struct safety planning_safety(const struct planning *planning, struct code_location location);

struct placement_rules planning_exit_rules(const struct planning *planning,
                                           const struct object *object, bool wants_result);

void locations_sort(struct locations *locations);
bool locations_contain(const struct locations *sorted, struct code_location location);

// The site for a step, which a row needs. NULL when out of memory.
struct planned_probe *planning_probe(struct planning *planning, const struct body *body,
                                     int32_t step, uint32_t row);

bool planning_read_body(struct planning *planning, struct code_location location,
                        struct body *body);

#endif
