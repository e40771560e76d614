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
    size_t planned_tails;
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

// The search for the calls to a function that has blind tail jumps.
struct caller_search {
    bool started, may_be_jumped_to;
    struct object *object;        // Whose references are being planned.
    struct references references; // With `next`, a queue.
    size_t next, callers, importers_searched;
};

// The specification that is being planned. One function can lead to thousands of others, so each of
// its tail jumps and callers is a step of its own.
struct function_plan {
    struct probe_spec *spec;
    struct planned_probe *entry; // NULL if it has none that counts.
    const char *reason;          // For the way of seeing returns.
    struct exit_plan exits;      // Its own, and in the end the sum with its tail callees'.
    struct exit_plan *current;   // Whose tail jumps are being planned; NULL once all are.
    struct caller_search search;
};

struct planning {
    const struct plan_input *input;
    uint64_t deadline_ns;
    struct function_plan function;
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

// These do the slow work that an answer or an object's outlines need. They return false if the
// deadline has passed first, and the next call goes on from there.
bool question_prepare(const struct planning *planning, struct question question);
bool outlines_prepare(const struct planning *planning, struct object *object);

bool answer_still_holds(struct planning *planning, const struct answer *answer);
void answer_free(struct answer *answer);

// ---- entries.c

// Starts `planning->function`, and plans its entry.
void function_begin(struct planning *planning, struct probe_spec *spec);
// Takes a step, and returns whether there may be more. At the end it fills in the results.
bool function_advance(struct planning *planning);
void function_clear(struct function_plan *function);

// ---- exits.c

// Probes the function's own exits and tail jumps, and what those jumps lead to.
void exits_begin(struct planning *planning, struct exit_plan *exits);
void exits_advance(struct planning *planning);
void exit_plan_free(struct exit_plan *exits);

// ---- return_sites.c

// Whether only direct calls in its own object can reach a function, and not too many.
bool callers_are_all_known(struct planning *planning, struct code_location location);

// Probes after the direct calls to the function, for the sake of its blind tail jumps. Returns
// whether there may be more.
bool callers_advance(struct planning *planning);

void plan_requested_site(struct planning *planning, const struct return_site_request *request);

// Fills the plan's `return_sites`, whose keys depend on where each process has its objects.
void list_return_sites(struct planning *planning);

#endif
