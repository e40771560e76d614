// What the parts of the planner share while they put a plan together from outlines.
#ifndef EBPROF_PLAN_PLANNING_H
#define EBPROF_PLAN_PLANNING_H

#include "plan/outline.h"
#include "plan/planner.h"

struct locations {
    struct code_location *items;
    size_t count;
};

enum question_kind {
    ASK_SAFETY,       // The worst verdict; with no object, that of an unknown function.
    ASK_SLOT_TARGETS, // Where a slot leads; nowhere unless every process knows.
    ASK_IMPORTERS,    // The objects that may call an exported function by name. Addresses are 0.
};

// What the processes that map a location say of it, taken together. A plan is good for any
// processes that give the same answers.
struct answer {
    struct question {
        struct code_location location;
        uint64_t kind; // This wide, so that no padding is hashed.
    } question;
    enum verdict verdict;
    char *reason; // A copy, since it outlasts the processes.
    struct locations locations;
    UT_hash_handle hh;
};

// How one function's returns are seen without a uretprobe at its entry.
struct exit_plan {
    struct code_location location;
    const struct outline *outline;
    size_t emulated_exits, stepped_exits, tail_uretprobes;
    bool cycles;                       // A tail jump may lead back to it.
    LIST(struct exit_plan *) followed; // Tail callees whose own exits are probed.
    LIST(struct planned_probe *) blind_tails;
    size_t first_use, end_use;            // A callee's probes, among the plan's uses.
    const struct exit_plan *reached_from; // The function for which it was last counted.
    UT_hash_handle hh;
};

// A return site that is probed for the sake of a tail jump.
struct tail_return {
    const struct planned_probe *tail;
    struct code_location return_address;
    enum return_site_state state;
};

struct planning {
    const struct plan_input *input;
    struct outlines *outlines; // These two outlast a plan.
    struct answer *answers;
    struct plan plan;
    struct exit_plan *callees;
    LIST(struct exit_plan *) unplanned;
    LIST(struct tail_return) tail_returns;
    LIST(struct planned_return_site) requested_sites;
    struct locations requested, tail_targets;
    bool avoid_calls, wants_results;
    bool failed; // For want of memory.
};

#define planning_push(planning, list, ...) ((planning)->failed |= !list_push(list, __VA_ARGS__))

void locations_sort(struct locations *locations);
bool locations_contain(const struct locations *sorted, struct code_location location);

// These two set `failed` if they return NULL.
const struct outline *planning_outline(struct planning *planning, struct code_location location,
                                       struct outline_key key);
// The probe at a point, which a row needs.
struct planned_probe *planning_probe(struct planning *planning, struct object *object,
                                     struct probe_point point, uint32_t row);

// The probe may be NULL.
void probe_set_edge(struct planned_probe *probe, bool taken, struct edge_action action);

// ---- processes.c

struct safety planning_safety(struct planning *planning, struct code_location location);
struct locations planning_ask(struct planning *planning, struct question question);

// Works towards the answer, as safety_prepare() does.
bool question_prepare(const struct planning *planning, struct question question,
                      uint64_t deadline_ns);
bool answer_still_holds(struct planning *planning, const struct answer *answer);
void answer_free(struct answer *answer);

// ---- entries.c

// Plans all of a specification's probes, and fills in its results. Returns the entry's, or NULL.
struct planned_probe *plan_spec(struct planning *planning, struct probe_spec *spec);

// ---- exits.c

// Probes the function's own exits and tail jumps, and what those jumps lead to. `exits` starts with
// its location and outline, and then sums up all of these.
void plan_exits(struct planning *planning, const struct probe_spec *spec, struct exit_plan *exits);
void exit_plan_free(struct exit_plan *exits);

// ---- return_sites.c

// Whether only direct calls in its own object can reach a function, and not too many.
bool callers_are_all_known(struct planning *planning, struct code_location location);

// Probes after the direct calls to a function, for the sake of its blind tail jumps.
void plan_callers(struct planning *planning, const struct exit_plan *exits, uint32_t row);

void plan_requested_site(struct planning *planning, const struct return_site_request *request);

// Fills the plan's `return_sites`, whose keys depend on where each process has its objects.
void list_return_sites(struct planning *planning);

#endif
