// What the parts of the planner share while they put a plan together from outlines.
#ifndef EBPROF_PLAN_PLANNING_H
#define EBPROF_PLAN_PLANNING_H

#include "plan/outline.h"
#include "plan/planner.h"

enum question_kind {
    ASK_SAFETY,       // Whether a uretprobe is proved safe in every process.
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
    struct safety safety;
    struct locations locations;
    UT_hash_handle hh;
};

// How one function's returns are seen without a uretprobe at its entry.
struct exit_plan {
    struct code_location location;
    const struct outline *outline;
    size_t planned_tails;
    size_t emulated_exits, stepped_exits;
    bool cycles;                       // A tail jump may lead back to it.
    LIST(struct exit_plan *) followed; // Tail callees whose own exits are probed.
    LIST(struct planned_probe *) blind_tails;
    size_t first_use, end_use;            // A callee's probes, among the plan's uses.
    const struct exit_plan *reached_from; // The function for which it was last counted.
    UT_hash_handle hh;
};

// A return address that has a probe, for the sake of an entry or a tail jump.
struct watched_site {
    const struct planned_probe *from;
    struct code_location return_address;
    enum return_site_state state;
    uint64_t identity_bits;
};

struct caller_search {
    size_t limit;
    struct object *object; // Whose references are being taken. NULL before the search begins.
    struct references references; // With `next`, a queue.
    size_t next, taken, importers_searched;
};

// The specification that is being planned. One function can lead to thousands of others, so each of
// its tail jumps and callers is a step of its own.
struct function_plan {
    struct probe_spec *spec;
    struct planned_probe *entry; // NULL if it has none that counts.
    const char *reason;          // For the way of seeing returns.
    struct exit_plan exits;      // Its own, and in the end the sum with its tail callees'.
    struct exit_plan *current;   // Whose tail jumps are being planned; NULL once all are.
    size_t seen_callers;         // How many of the specification's have been planned.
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
    LIST(struct watched_site) watched;
    size_t tail_keys;
    LIST(struct planned_return_site) keyed_sites; // Those whose keys are known already.
    struct locations requested, tail_targets;
    bool avoid_calls, avoid_bare_returns, wants_results, wants_whole_results;
    bool failed; // For want of memory.
};

#define planning_push(planning, list, ...) ((planning)->failed |= !list_push(list, __VA_ARGS__))

void locations_sort(struct locations *locations);
bool locations_contain(const struct locations *sorted, struct code_location location);

// These two set `failed` if they return NULL.
const struct outline *planning_outline(struct planning *planning, struct code_location location,
                                       struct outline_key key);
// The probe at a point, which a row needs.
// What a probe at the point would be.
enum trap_kind planning_trap(const struct planning *planning, struct object *object,
                             struct probe_point point);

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

bool function_needs_safety(const struct planning *planning, const struct probe_spec *spec);
// Starts `planning->function`, and plans its entry.
void function_begin(struct planning *planning, struct probe_spec *spec);
// Takes a step, and returns whether there may be more. At the end it fills in the results.
bool function_advance(struct planning *planning);
void function_clear(struct function_plan *function);

// ---- points.c

void plan_point(struct planning *planning, struct probe_spec *spec);

// ---- interpreter.c

void plan_interpreter(struct planning *planning, struct probe_spec *spec);

// ---- exits.c

// Probes the function's own exits and tail jumps, and what those jumps lead to.
void exits_begin(struct planning *planning, struct exit_plan *exits);
void exits_advance(struct planning *planning);
void exit_plan_free(struct exit_plan *exits);

// ---- callers.c

// Whether only direct calls in its own object can reach a function, and not too many.
bool callers_are_all_known(struct planning *planning, struct code_location location);

// The call that holds an address, if decoding finds one there and its return can be probed.
const struct call_site *call_at(struct planning *planning, struct code_location at,
                                bool wants_result);

// These search for the direct calls to the function at hand. The second takes a step, sets `call`
// or leaves it with no object, and returns whether there may be more.
void callers_begin(struct planning *planning, size_t limit);
bool callers_next(struct planning *planning, struct code_location *call);

// ---- return_sites.c

// These probe after a call of the function at hand: in place of its exits, or for its blind tail
// jumps.
void plan_caller(struct planning *planning, struct code_location call, bool was_seen);
void plan_caller_of_tails(struct planning *planning, struct code_location call);
enum trap_kind trap_of_return_site(struct planning *planning, const struct probe_spec *spec,
                                   struct code_location return_address, bool any_site);

void plan_requested_site(struct planning *planning, const struct return_site_request *request);

// Fills the plan's `return_sites`, whose keys depend on where each process has its objects.
void list_return_sites(struct planning *planning);

#endif
