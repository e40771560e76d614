// Turns functions into probes: where, what each means, and how returns are seen.
//
// A probe belongs to a file, and a uretprobe reaches every process that traps there. So one plan
// serves all the targets, and a function gets a uretprobe only if it is safe in each of them.
#ifndef EBPROF_PLAN_PLANNER_H
#define EBPROF_PLAN_PLANNER_H

#include "analysis/uretprobe_safety.h"
#include "base/table.h"
#include "ebprof/profiler.h"

enum { METHOD_SIZE = 320 };

struct probe_spec {
    struct code_location location;
    uint32_t row, heap_row;
    uint32_t arguments; // A bit for each that must be readable.
    bool wants_result;
    bool entry_only;
    bool is_part;
    bool is_destructor; // So its first argument is read, to tell objects apart.
    bool stops_for_loader;
    const char *no_uretprobe; // A constant reason to give it none, even if it is safe; or NULL.

    // Set by the planner.
    bool planned_before;
    bool avoids_uretprobes; // Its entry is where no other tool's uretprobe can be.
    const char *skipped;    // Why it has no probe.
    char method[METHOD_SIZE];
    const char *reason; // For the way of seeing returns. It points into `method`.
    bool forced;        // It has a uretprobe that is unsafe, because the user asked.
    enum trap_kind entry_trap;
    bool has_uretprobe;
};

// A return address that a call was seen to have, and that needs a probe.
struct return_site_request {
    struct code_location location;
    struct return_site_key key;
    uint32_t row;
};

struct plan_input {
    struct routines *routines;
    struct safety_analysis *const *processes; // One for each process.
    size_t process_count;
    enum ebprof_returns returns;
    bool raw; // The probes' cost is to show in the times, so even an empty function needs two.
    bool may_meet_cet_shadow_stacks; // In processes that were not analysed.
    const char *no_uretprobe;        // As a specification's, for all; the user may override it.
    struct probe_spec *const *requests;
    size_t request_count;
    const struct return_site_request *return_sites;
    size_t return_site_count;
};

// One instruction may serve several functions.
struct planned_probe {
    struct code_location location;
    struct file_offset offset;
    struct probe wire;
    UT_hash_handle hh;
};

struct probe_use {
    struct planned_probe *probe;
    uint32_t row;
};

struct planned_return_site {
    struct return_site_key key;
    enum return_site_state state;
};

struct plan {
    struct planned_probe *probes;
    LIST(struct probe_use) uses;
    LIST(struct planned_return_site) return_sites; // Watched once the probes are live.
};

// Keeps a plan in line with an input that changes during a run.
struct planner;

// NULL when out of memory.
struct planner *planner_new(void);
void planner_free(struct planner *planner);

// Takes the whole input, and works out what has changed. The input, its arrays and all that they
// point to must stay as they are until planner_run() has finished.
void planner_begin(struct planner *planner, const struct plan_input *input);

// Plans until it has finished (1), the clock passes `deadline_ns` (0), or memory runs out
// (-ENOMEM).
int planner_run(struct planner *planner, uint64_t deadline_ns);

// Valid from the end of planner_run() to the next planner_begin() or planner_forget().
const struct plan *planner_plan(const struct planner *planner);

// For an object that is about to be closed, and that later inputs will not name.
void planner_forget(struct planner *planner, const struct object *object);

#endif
