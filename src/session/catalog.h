// The wanted set: the functions that a run is to probe, and the rows that they are counted in.
// Features add to it and remove from it at any time, and the reconciler makes the kernel follow.
#ifndef EBPROF_SESSION_CATALOG_H
#define EBPROF_SESSION_CATALOG_H

#include "fetch/compile.h"
#include "kernel/calibration.h"
#include "plan/planner.h"
#include "session/journal.h"
#include "session/request.h"
#include "stats/rows.h"

// The time profiled in which a function's row was not timed, having come late or been removed.
struct absence {
    bool is_current;
    uint64_t began_ns, earlier_ns; // Of the time profiled.
    uint64_t first_end_at;         // An `at_ns`; 0 if it was there at the start.
};

// What is known of a row. Several functions may share one: clones, and statics of one name.
struct catalog_row {
    uint32_t index;
    struct row_label label; // Its method is that of its first function that has a probe.
    char *gone_path, *gone_build_id, *gone_method; // Once its object has been closed, and is NULL.
    enum trap_kind entry_trap;

    const struct fetch_rule *rules[2]; // For its categories and its value; or NULL.
    bool timed, marks, is_root;
    bool picked; // By ebprof, and asked for by no one.
    bool with_callees;
    bool is_interpreter; // Its probes see every Python call, and it pays for them.
    bool is_python;      // It has no probes of its own.
    uint32_t rank; // Functions stand in a profile in this order, so that a new one moves no other.
    struct absence absence;
    uint16_t spans_begun, spans_ended;
    uint32_t switches;
    uint32_t heap_role;
    bool
        essential; // A missed call would spoil later figures, so its probes stay in during a pause.
    const char *no_uretprobe;
    enum way way;
    uint32_t caller_limit;

    bool removed, suspended, was_suspended;
    bool keeps_entry;

    // By the plan.
    bool probed;
    bool is_movable, has_tails, follows_tails; // Some function of it is or does.

    char *key; // Its file, then its kind and name.
    UT_hash_handle hh;
};

enum { ALLOCATOR_USES = FETCH_FOR_SPANS - FETCH_FOR_LABEL };

// Or a point in the code. Several of those, and a function, may have one location.
struct catalog_function {
    struct function_key {
        struct code_location location;
        uint64_t point_row; // NO_ROW for a function. This wide, so that no padding is hashed.
    } key;
    struct probe_spec spec;
    const char *unusable; // Why it is left out of every plan; or NULL.
    char *told;           // What listeners were last told of it.
    const struct fetch_rule *allocator_rules[ALLOCATOR_USES];
    uint64_t tried_uses; // A bit for each whose source has been compiled, or has failed to be.
    struct fetch_set fetches;
    UT_hash_handle hh;
};

// The groups' rows come first, then the spans', then those of functions as they are found.
enum { FIRST_GROUP_ROW = CALIBRATION_ROWS_END };

struct catalog;

// NULL when out of memory.
struct catalog *catalog_new(const struct request *request, struct journal *journal);
void catalog_free(struct catalog *catalog);

// Once the programs are loaded, with room for so many rows.
void catalog_connect(struct catalog *catalog, const struct programs *programs, size_t row_limit);

// At the start and at each reset, when no time has been profiled.
void catalog_restart(struct catalog *catalog, const struct run_clock *clock);

// ---- Changing it

// What a feature asks of one function. What several ask of the same one adds up.
struct want {
    struct code_location location;
    struct point point;
    const char *name; // Of its row, unless it has one. With NULL it needs none.
    const char *skipped;
    const char *no_uretprobe;
    bool is_part, is_destructor, stops_for_loader, is_unwinder;

    bool timed, marks, is_root, is_picked, is_named, with_callees;
    bool is_late; // It may have been called earlier in the run, as may any that is picked.
    uint64_t groups;
    uint16_t spans_begun, spans_ended;
    uint32_t switches; // Of ROW_SWITCHES.

    uint32_t heap_role; // With this it also gets a row of its allocator's.
    const char *allocator;
    uint32_t arguments;
    bool wants_result;
    // From FETCH_FOR_LABEL on; each is NULL or lasts as long as the run. The format of its label
    // becomes the `by` of the allocator's row.
    const struct fetch_rule *allocator_rules[ALLOCATOR_USES];

    const struct bytecode *bytecode; // For an interpreter; it lasts as long as the run.
};

struct want want_to_time(const struct selected *selected);

// Returns the row's index, or a negative errno. Not while the reconciler is busy.
int catalog_add(struct catalog *catalog, const struct want *want, struct ebprof_error *error);

// A row for a function that exists only inlined. The run then takes samples.
int catalog_add_sampled(struct catalog *catalog, const struct selected *selected,
                        struct ebprof_error *error);

// Names a row that the programs have given to a Python function, at any time. False when out of
// memory.
bool catalog_name_python_row(struct catalog *catalog, uint32_t index,
                             const struct python_announcement *function);

// After more Python functions have been asked for during the run.
void catalog_note_python_change(struct catalog *catalog);

// Takes a row's probes out, and the row out of the profile, until it is added again.
void catalog_remove(struct catalog *catalog, uint32_t index);

// The same, but it stays in the profile with what it has counted, and keeps its other uses.
void catalog_stop_timing(struct catalog *catalog, uint32_t index);

// These take out the probes on a row's calls through pointers: all, or one. Not while the
// reconciler is busy. The second is false when out of memory.
void catalog_drop_callees(struct catalog *catalog, uint32_t row);
bool catalog_add_quiet_call(struct catalog *catalog, uint32_t row, struct code_location call);

// These take probes out, and leave them planned: one row's, or all but the essential ones.
void catalog_suspend(struct catalog *catalog, uint32_t index, bool suspended);
void catalog_suspend_all(struct catalog *catalog, bool suspended);

// Leaves a row's entry in while it is suspended. Each breakpoint that is written interrupts the
// target, and one that is never hit costs nothing.
void catalog_keep_entry(struct catalog *catalog, uint32_t index, bool keeps);
bool catalog_row_keeps_entry(const struct catalog *catalog, const struct catalog_row *row);

// Gives rows links of their own, so that suspending one leaves the others untouched.
void catalog_expect_suspensions(struct catalog *catalog);

void catalog_forbid_uretprobes(struct catalog *catalog, uint32_t row, const char *reason);

// These say where a row's returns are seen; see struct probe_spec. The second is false when out of
// memory.
void catalog_set_way(struct catalog *catalog, uint32_t row, enum way way, uint32_t caller_limit);
bool catalog_add_caller(struct catalog *catalog, struct code_location function,
                        struct code_location return_address);

void catalog_drop_unwinders(struct catalog *catalog);

// Leaves out of all plans the functions of a row, or of an object if that is not NULL.
void catalog_give_up(struct catalog *catalog, uint32_t row, const struct object *object,
                     const char *reason);

// The same for every function, present and future.
void catalog_halt(struct catalog *catalog, const char *reason);

// After code has been put off limits: leaves out the functions that hold any of it.
void catalog_replan(struct catalog *catalog);

// Keeps only those roots that lie in one of these programs, if any does.
void catalog_prefer_root(struct catalog *catalog, const struct spaces *programs);

// While this is on, a file that gets its first function is not taken to have been loaded just now.
void catalog_hide_arrivals(struct catalog *catalog, bool hidden);

// How many names are still being looked for.
void catalog_set_awaited(struct catalog *catalog, size_t names);

// Once, at the start: fails for a source that fits none of its functions.
int catalog_check_sources(struct catalog *catalog, struct ebprof_error *error);

// For an object that is about to be closed. Its rows keep their figures.
void catalog_forget(struct catalog *catalog, const struct object *object);

// ---- Reading it

size_t catalog_row_count(const struct catalog *catalog);
const struct catalog_row *catalog_row(const struct catalog *catalog, size_t index);
// Its index is NO_ROW if the function has none.
const struct catalog_row *catalog_row_at(const struct catalog *catalog,
                                         struct code_location location);
// The same for a function or a point.
const struct catalog_row *catalog_row_of(const struct catalog *catalog,
                                         const struct selected *selected);
// The function whose entry probe has this identity, if its calls begin the row's calls or spans.
bool catalog_find_entry(const struct catalog *catalog, uint32_t row, uint32_t identity,
                        struct code_location *location);
size_t catalog_spare_rows(const struct catalog *catalog);
uint64_t catalog_absent_ns(const struct catalog *catalog, const struct catalog_row *row);
// A row's place among the profile's functions.
size_t catalog_function_index(const struct catalog *catalog, uint32_t index);
uint32_t catalog_span_row(const struct catalog *catalog, size_t span);
size_t catalog_function_count(const struct catalog *catalog);
size_t catalog_sampled_rows(const struct catalog *catalog);
size_t catalog_awaited(const struct catalog *catalog);
bool catalog_has_object(const struct catalog *catalog, const struct object *object);

// Whether any of its functions there has a row, as the loader's does not.
bool catalog_has_rows_in(const struct catalog *catalog, const struct object *object);

bool catalog_is_halted(const struct catalog *catalog);

// The name of the row of the function that starts here; NULL if it has none.
const char *catalog_name_of(const struct catalog *catalog, struct code_location location);

// Appends the objects whose files have been written to since they got functions. False when out of
// memory.
struct objects {
    struct object **items;
    size_t count;
};
bool catalog_list_rewritten(const struct catalog *catalog, struct objects *objects);

bool catalog_has_all_unwinders(const struct catalog *catalog);

// Whether its probes are to be in now.
bool catalog_row_is_active(const struct catalog *catalog, const struct catalog_row *row);
bool catalog_expects_suspensions(const struct catalog *catalog);

// The name of the root, or NULL.
const char *catalog_root(const struct catalog *catalog);

// Fails if there are functions, none has a probe, and no more are awaited.
int catalog_check_probed(const struct catalog *catalog, struct ebprof_error *error);

// Takes the next object that has got its first function since this was last asked; or NULL.
const struct object *catalog_take_arrival(struct catalog *catalog);

// ---- For the reconciler

// Each rises with a change that needs a new plan, or only other links.
struct catalog_changes {
    uint64_t plan, links;
};
struct catalog_changes catalog_changes(const struct catalog *catalog);

struct specs {
    struct probe_spec **items;
    size_t count;
};

// Appends what is to be planned. False when out of memory.
bool catalog_list_specs(struct catalog *catalog, struct specs *specs);

// After a plan: notes each row's method, and tells listeners what has changed, what was skipped,
// what is unsafe and what cannot be seen.
void catalog_report_plan(struct catalog *catalog);

// After a change: the rows that it has brought count from now on.
void catalog_note_attached(struct catalog *catalog);

#endif
