// A run: its states and its loop. ebprof/profiler.h says what each step does, and the caller has
// checked that the step is allowed in the run's state.
#ifndef EBPROF_SESSION_RUN_H
#define EBPROF_SESSION_RUN_H

#include "session/feature.h"

struct run;

// `features` ends with NULL.
int run_new(const struct ebprof_options *options, const struct feature *const *features,
            struct run **made, struct ebprof_error *error);
void run_free(struct run *run);

const struct session *run_session(const struct run *run);
enum ebprof_state run_state(const struct run *run);
bool run_has_started(const struct run *run);
int run_fd(const struct run *run);

int run_start(struct run *run, struct ebprof_error *error);
int run_poll(struct run *run, int timeout_ms, struct ebprof_error *error);
void run_stop(struct run *run);

void run_pause(struct run *run);
int run_resume(struct run *run, struct ebprof_error *error);
void run_reset(struct run *run);
void run_mark(struct run *run, const char *name);

int run_change(struct run *run, enum change_kind kind, const char *patterns,
               struct ebprof_error *error);
int run_switch_on(struct run *run, enum ebprof_switch what, struct ebprof_error *error);

// After a listener has come or gone.
void run_choose_events(struct run *run);

// NULL when out of memory.
struct ebprof_profile *run_snapshot(struct run *run);

// The text may be untrusted.
void run_summarize(const struct run *run, char *line, size_t size);

#endif
