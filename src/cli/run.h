// One profiling run: run.c starts and drives it, live.c shows it, and finish.c ends it.
#ifndef EBPROF_CLI_RUN_H
#define EBPROF_CLI_RUN_H

#include "metrics.h"
#include "outputs.h"
#include "tui/tui.h"

struct run {
    const struct request *request;
    struct outputs outputs;
    struct ebprof *profiler;
    struct metrics *metrics; // NULL without --listen.
    int signal_fd, table_fd;

    // What the last live summary was drawn from; NULL before the first.
    struct ebprof_profile *whole, *interval;
    bool was_reset, summary_failed;

    bool has_told_of_signal; // That killed the command.
    bool ending, failed;
    int signal_for_command; // To be passed on after the report; 0 for none.
};

void live_open_view(struct run *run);

// Shows what has happened since the last summary.
void live_summarize(struct run *run);

// The last line of --json-lines, with which the lines add up to the whole run.
int live_conclude(struct run *run, const struct ebprof_profile *final, struct ebprof_error *error);

void live_toggle_pause(struct run *run);
void live_reset(struct run *run);
void live_handle_keys(struct run *run);

// Reports, detaches and waits for the command. Returns the exit status.
int run_finish(struct run *run);

// After a failed start, waits for a command that is running all the same. Returns the exit status.
int run_abandon(struct run *run);

#endif
