// Turns functions into probes: where, what each means, and how returns are seen.
//
// A probe belongs to a file, and a uretprobe reaches every process that traps there. So one plan
// serves all the targets, and a function gets a uretprobe only if it is safe in each of them.
#ifndef EBPROF_PLAN_PLANNER_H
#define EBPROF_PLAN_PLANNER_H

#include "analysis/handlers.h"
#include "analysis/uretprobe_safety.h"
#include "base/table.h"
#include "binary/point.h"
#include "binary/usdt.h"
#include "ebprof/profiler.h"

enum { METHOD_SIZE = 320 };

// Where a function's returns are seen, if not by a uretprobe.
enum way {
    WAY_EXITS,      // At its exits, and at those of its tail callees.
    WAY_OWN_EXITS,  // At its exits; after a tail jump, at return sites.
    WAY_SURE_SITES, // At return sites that nothing else leads to. Only if it has no tail jumps.
    WAY_ANY_SITES,  // Also where paths merge, or after a call through a pointer. Unwinders need
                    // probes.
    WAY_NONE,
};

static inline bool way_is_sites(enum way way) {
    return way == WAY_SURE_SITES || way == WAY_ANY_SITES;
}

struct locations {
    struct code_location *items;
    size_t count;
};

struct probe_spec {
    struct code_location location;
    struct point point; // Of one, only its row and what its sources need count.
    uint32_t row, heap_row;
    uint32_t arguments; // A bit for each that must be readable.
    uint32_t registers; // More that must be, as register_bit() gives them.
    uint32_t fetch_set;
    uint8_t keeps; // Of enum memory_kept: what must be at the entry's probe as it was at the start.
    bool wants_result;
    bool wants_whole_result; // With its other registers, and the memory that it points to.
    bool entry_only;
    bool is_part;
    bool is_destructor; // So its first argument is read, to tell objects apart.
    bool stops_for_loader, is_unwinder;
    const struct bytecode *bytecode; // With this it is an interpreter, and no function.
    bool watches_pointers;           // Its calls and jumps through pointers get probes,
    struct locations quiet_calls;    // except these.
    enum way way;
    struct locations callers; // Return addresses that its calls were seen to have.
    uint32_t caller_limit;    // How many more return sites to look for in the code.
    const char *no_uretprobe; // A constant reason to give it none, even if it is safe; or NULL.

    // Set by the planner.
    bool planned_before;
    bool avoids_uretprobes; // Its entry is where no other tool's uretprobe can be.
    const char *skipped;    // Why it has no probe.
    char method[METHOD_SIZE];
    const char *reason; // For the way of seeing returns. It points into `method`.
    bool forced;        // It has a uretprobe that is unsafe, because the user asked.
    enum trap_kind entry_trap;
    elf_address entry_address;
    uint32_t entry_identity;
    bool is_movable; // To return sites; so its callers are being learnt.
    bool has_tails, follows_tails;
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
    bool unfiltered;       // The probes reach every process.
    bool rows_come_and_go; // So no row can rely on the probes of another.

    bool performs_returns;           // The programs can.
    bool may_meet_cet_shadow_stacks; // In processes that were not analysed.
    const char *no_uretprobe;        // As a specification's, for all; the user may override it.
    struct probe_spec *const *requests;
    size_t request_count;
    const struct return_site_request *return_sites;
    size_t return_site_count;
};

struct planned_points {
    struct point_table wire;
    const struct probe_spec *specs[MAX_POINTS_PER_PROBE];
    const struct usdt_probe *usdt; // NULL if they are all lines.
};

// One instruction may serve several functions and points.
struct planned_probe {
    struct code_location location;
    struct file_offset offset;
    struct probe wire;
    struct planned_points *points; // NULL if it has none.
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

// The trap that would see a function's calls return to an address; TRAP_REFUSED if none can.
// -EAGAIN if the clock passes the deadline first. Only while the plan is valid.
int planner_try_site(struct planner *planner, const struct probe_spec *spec,
                     struct code_location return_address, enum way way, uint64_t deadline_ns);

// For an object that is about to be closed, and that later inputs will not name.
void planner_forget(struct planner *planner, const struct object *object);

#endif
