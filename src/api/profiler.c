// ebprof/profiler.h and ebprof/events.h.
#include <stdlib.h>

#include "api/options.h"
#include "base/error.h"
#include "feature/features.h"
#include "kernel/programs.h"
#include "session/command.h"
#include "session/listeners.h"
#include "session/run.h"

struct ebprof {
    struct run *run;
    char summary[512];
};

int ebprof_new(const struct ebprof_options *options, struct ebprof **made,
               struct ebprof_error *error) {
    *made = NULL;
    struct ebprof_options ours;
    struct ebprof *profiler = calloc(1, sizeof *profiler);
    if (!profiler)
        return fail_memory(error);
    int status = options_copy(&ours, sizeof ours, options, error)
                     ?: run_new(&ours, all_features, &profiler->run, error);
    if (status < 0)
        free(profiler);
    else
        *made = profiler;
    return status;
}

void ebprof_free(struct ebprof *profiler) {
    if (!profiler)
        return;
    run_stop(profiler->run);
    run_free(profiler->run);
    free(profiler);
}

int ebprof_start(struct ebprof *profiler, struct ebprof_error *error) {
    if (run_state(profiler->run) != EBPROF_STATE_NEW ||
        listeners_are_dispatching(run_session(profiler->run)->listeners))
        return fail_usage(error, "a profiler starts only once; make another with ebprof_new()");
    return run_start(profiler->run, error);
}

const char *ebprof_summary(struct ebprof *profiler) {
    char line[256];
    run_summarize(profiler->run, line, sizeof line);
    return ebprof_printable(line, profiler->summary, sizeof profiler->summary);
}

int ebprof_fd(const struct ebprof *profiler) {
    return run_fd(profiler->run);
}

enum ebprof_state ebprof_get_state(const struct ebprof *profiler) {
    return run_state(profiler->run);
}

int ebprof_poll(struct ebprof *profiler, int timeout_ms, struct ebprof_error *error) {
    if (!run_has_started(profiler->run) ||
        listeners_are_dispatching(run_session(profiler->run)->listeners))
        return fail_usage(
            error,
            "ebprof_poll() needs a profiler that has started, and cannot be called by a listener");
    return run_poll(profiler->run, timeout_ms, error);
}

int ebprof_snapshot(struct ebprof *profiler, struct ebprof_profile **profile,
                    struct ebprof_error *error) {
    *profile = NULL;
    if (!run_has_started(profiler->run))
        return fail_usage(error, "there are no figures before ebprof_start() has succeeded");
    return (*profile = run_snapshot(profiler->run)) ? 0 : fail_memory(error);
}

static int check_live(const struct ebprof *profiler, struct ebprof_error *error) {
    enum ebprof_state state = run_state(profiler->run);
    if (state == EBPROF_STATE_NEW || state == EBPROF_STATE_STOPPED)
        return fail_usage(
            error,
            "the profiler is not running: this works between ebprof_start() and ebprof_stop()");
    return 0;
}

int ebprof_pause(struct ebprof *profiler, struct ebprof_error *error) {
    run_pause(profiler->run);
    return check_live(profiler, error);
}

int ebprof_resume(struct ebprof *profiler, struct ebprof_error *error) {
    return check_live(profiler, error) ?: run_resume(profiler->run, error);
}

int ebprof_reset(struct ebprof *profiler, struct ebprof_error *error) {
    int status = check_live(profiler, error);
    if (status == 0)
        run_reset(profiler->run);
    return status;
}

int ebprof_mark(struct ebprof *profiler, const char *name, struct ebprof_error *error) {
    int status =
        name && name[0] ? check_live(profiler, error) : fail_usage(error, "a mark needs a name");
    if (status == 0)
        run_mark(profiler->run, name);
    return status;
}

static int change(struct ebprof *profiler, enum change_kind kind, const char *patterns,
                  struct ebprof_error *error) {
    if (!patterns || !patterns[0])
        return fail_usage(error, "name at least one function");
    return check_live(profiler, error) ?: run_change(profiler->run, kind, patterns, error);
}

int ebprof_add_functions(struct ebprof *profiler, const char *patterns,
                         struct ebprof_error *error) {
    return change(profiler, CHANGE_ADD, patterns, error);
}

int ebprof_add_callees(struct ebprof *profiler, const char *patterns, struct ebprof_error *error) {
    return change(profiler, CHANGE_ADD_CALLEES, patterns, error)
               ?: ebprof_switch_on(profiler, EBPROF_SWITCH_TREE, error);
}

int ebprof_remove_functions(struct ebprof *profiler, const char *patterns,
                            struct ebprof_error *error) {
    return change(profiler, CHANGE_REMOVE, patterns, error);
}

int ebprof_remove_callees(struct ebprof *profiler, const char *patterns,
                          struct ebprof_error *error) {
    return change(profiler, CHANGE_REMOVE_CALLEES, patterns, error);
}

int ebprof_switch_on(struct ebprof *profiler, enum ebprof_switch what, struct ebprof_error *error) {
    if ((unsigned)what > EBPROF_SWITCH_HEAP)
        return fail_usage(error, "libebprof " EBPROF_VERSION " has no switch %d; upgrade it", what);
    return check_live(profiler, error) ?: run_switch_on(profiler->run, what, error);
}

void ebprof_stop(struct ebprof *profiler) {
    run_stop(profiler->run);
}

size_t ebprof_wait_detached(struct ebprof *profiler, int timeout_ms) {
    struct programs *programs = run_session(profiler->run)->programs;
    return programs ? programs_wait_detached(programs, timeout_ms) : 0;
}

int ebprof_command_pid(const struct ebprof *profiler) {
    const struct command *command = run_session(profiler->run)->command;
    return command ? launch_pid(command_launch(command)) : 0;
}

int ebprof_wait_command(struct ebprof *profiler, int timeout_ms, int *status) {
    struct command *command = run_session(profiler->run)->command;
    return command ? command_wait(command, timeout_ms, status) : -ECHILD;
}

int ebprof_subscribe(struct ebprof *profiler, const struct ebprof_listener_options *options,
                     struct ebprof_error *error) {
    struct ebprof_listener_options ours;
    int id = options_copy(&ours, sizeof ours, options, error)
                 ?: listeners_add(run_session(profiler->run)->listeners, &ours, error);
    run_choose_events(profiler->run);
    return id;
}

int ebprof_unsubscribe(struct ebprof *profiler, int id) {
    int status = listeners_remove(run_session(profiler->run)->listeners, id);
    run_choose_events(profiler->run);
    return status;
}
