// What the files behind session/run.h share.
#ifndef EBPROF_SESSION_RUN_STATE_H
#define EBPROF_SESSION_RUN_STATE_H

#include "model/history.h"
#include "session/cgroups.h"
#include "session/monitor.h"
#include "session/request.h"
#include "session/run.h"

struct run {
    struct session session;
    struct request request;
    const struct feature *const *known_features;
    struct feature_set features;
    struct intake intake;
    struct monitor *monitor;
    struct backend *backend;
    struct history *history;

    enum ebprof_state state;
    bool has_started;
    bool has_tried_sampling; // For the sake of inlined functions.
    bool has_changes;        // That wait for the reconciler.
    bool wants_stacks;
    bool probes_are_out; // After a long pause.
    uint64_t file_limit; // From before the caller could raise it.
    int epoll, timer, control_fd;
    uint64_t paused_at, next_tick_at, next_upkeep_at, next_history_at, next_calibration_at;
};

// Loads the programs, with room for the plan and for what may come, and connects the parts to them.
int run_load(struct run *run, size_t planned_probes, struct ebprof_error *error);

// Loads them again, for a request that has changed. Not while the reconciler is busy.
int run_reload(struct run *run, struct ebprof_error *error);

// Opens the features that have a part in the run, and are not open yet.
int run_open_features(struct run *run, struct ebprof_error *error);

// Makes the changes that are waiting, unless the reconciler is busy.
void run_make_changes(struct run *run);
// Switches sampling on, once the catalog has a row that needs it.
int run_sample_inlined(struct run *run, struct ebprof_error *error);

void run_count(struct run *run, bool on);

// Adds a point to the history of calls and latency.
void run_note_history(struct run *run);

// Tells listeners of the losses that are counted as they happen. The second is for just after a
// reset, and makes sure that those which have outlasted it are not told again.
void run_tell_losses(struct run *run);
void run_retell_losses(struct run *run);

#endif
