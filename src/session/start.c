// From options to live probes. Whatever can be refused is refused before the target is touched.
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "session/command.h"
#include "session/reconciler.h"
#include "session/run_state.h"

// ---- Finding the targets

static int add_listed(struct run *run, int pid, struct ebprof_error *error) {
    struct target *target = targets_add(run->session.targets, pid);
    return target ? intake_read(&run->intake, target, error) : fail_memory(error);
}

// These may be gone or unreadable by now, which is no reason to give up.
static int read_the_rest(struct run *run, struct ebprof_error *error) {
    size_t unreadable = 0;
    each_target (target, run->session.targets) {
        struct ebprof_error reason;
        int status = target->watch.stale ? intake_read(&run->intake, target, &reason) : 0;
        if (status == -E2BIG || status == -EINVAL || is_shortage(status))
            return fail(error, status, "%s", reason.message);
        if (status < 0 && status != -ESRCH && !unreadable++)
            warn_of_misses(run->session.journal,
                           "a process is left out, and maybe others like it: %s", reason.message);
    }
    return 0;
}

static int add_descendants(struct run *run, struct ebprof_error *error) {
    const struct ebprof_options *options = &run->request.options;
    struct pids pids = {0};
    int status = 0;
    for (size_t i = 0; options->follow && status == 0 && i < options->pid_count; i++)
        status = scan_descendants(options->pids[i], &pids);
    list_each (pid, &pids)
        if (status == 0 && !targets_add(run->session.targets, *pid))
            status = -ENOMEM;
    list_free(&pids);
    return status == -ENOMEM ? fail_memory(error) : read_the_rest(run, error);
}

static int find_targets(struct run *run, struct ebprof_error *error) {
    const struct ebprof_options *options = &run->request.options;
    if (options->command.count)
        return command_start(&run->intake, run->file_limit, &run->session.command, error);
    if (request_matches_processes(&run->request))
        return monitor_scan(run->monitor, error) ?: read_the_rest(run, error);
    int status = 0;
    for (size_t i = 0; status == 0 && i < options->pid_count; i++)
        status = add_listed(run, options->pids[i], error);
    return status ?: add_descendants(run, error);
}

// ---- Going live

static int check_findings(struct run *run, struct ebprof_error *error) {
    int status = features_try(&run->features, 0, check, error);
    // A debug file that fits nothing is the likelier cause of a missing name.
    if ((status == -ENOENT || (status == 0 && !catalog_awaited(run->session.catalog))) &&
        !request_takes_new_processes(&run->request))
        status = object_pool_check_debug_files(targets_pool(run->session.targets), error) ?: status;
    return status ?: catalog_check_sources(run->session.catalog, error) ?: run_sample_inlined(run, error);
}

static int load(struct run *run, struct ebprof_error *error) {
    int probes = reconciler_plan(run->session.reconciler, &run->session.kernel, error);
    return probes < 0 ? probes : run_load(run, (size_t)probes, error);
}

static int publish_all(struct run *run, struct ebprof_error *error) {
    int status = 0;
    each_target (target, run->session.targets)
        status = status ?: intake_publish(&run->intake, target, error);
    return status;
}

// A warning that a uretprobe is unsafe comes before the uretprobe.
int session_attach(const struct session *session, struct ebprof_error *error) {
    int probes = reconciler_plan(session->reconciler, &session->kernel, error);
    return probes < 0 ? probes
                      : listeners_flush(session->listeners, error)
                            ?: reconciler_settle(session->reconciler, error);
}

// The loader's own functions may be among those asked for, so they count; its wait does not.
static int load_libraries(struct run *run, struct ebprof_error *error) {
    const struct session *session = &run->session;
    run_clock_count(session->clock, session->programs, !run->request.options.paused);
    int status = command_await_libraries(session->command, error);
    run_clock_count(session->clock, session->programs, false);
    return status ?: check_findings(run, error);
}

// A command that is well into its work runs on, even with no probe.
static int check_probed(const struct session *session, struct ebprof_error *error) {
    return session->command && command_has_checked_its_code(session->command)
               ? 0
               : catalog_check_probed(session->catalog, error);
}

static int start(struct run *run, struct ebprof_error *error) {
    struct session *session = &run->session;
    int status = features_detect(&session->kernel, error) ?: find_targets(run, error);
    if (status < 0)
        return status;
    bool awaits_libraries = session->command && command_is_starting(session->command);
    status = (awaits_libraries ? 0 : check_findings(run, error))
                 ?: load(run, error) ?: publish_all(run, error)
                 ?: features_try(&run->features, 0, start, error) ?: session_attach(session, error);
    if (status < 0)
        return status;
    run_reset(run);
    // What has come while the probes went in: a command's libraries, or children.
    return (awaits_libraries ? load_libraries(run, error) : add_descendants(run, error))
               ?: session_attach(session, error) ?: publish_all(run, error)
               ?: check_probed(session, error);
}

int run_start(struct run *run, struct ebprof_error *error) {
    const struct session *session = &run->session;
    list_each (warning, &run->request.warnings)
        warn(session->journal, "%s", *warning);
    int status = start(run, error);
    if (status < 0) {
        run_stop(run);
        return status;
    }
    // In a program that profiles itself, the measuring would show in the stats.
    if (!targets_find(session->targets, getpid()))
        calibration_settle(session->calibration);
    // These were here from the start.
    while (catalog_take_arrival(session->catalog))
        continue;
    targets_skip_cpu(session->targets);
    run_clock_reset(session->clock);
    catalog_restart(session->catalog, session->clock);
    run_clock_run(session->clock, !session->command || !command_is_stopped(session->command));
    run->has_started = true;
    run->paused_at = clock_now_ns();
    run->state = run->request.options.paused ? EBPROF_STATE_PAUSED : EBPROF_STATE_RUNNING;
    run_count(run, run->state == EBPROF_STATE_RUNNING);
    listeners_dispatch(session->listeners, NULL);
    return 0;
}
