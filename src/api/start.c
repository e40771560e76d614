// From options to live probes. Whatever can be refused is refused before the target is touched.
#include <unistd.h>

#include "api/counting.h"
#include "api/deploy.h"
#include "api/journal.h"
#include "api/load.h"
#include "api/pick.h"
#include "api/targets.h"
#include "api/watch.h"
#include "api/wishes.h"
#include "kernel/map.h"

enum {
    HOLD_WAIT_MS = 20,
    SETTLING_US = 100000,
};

// ---- Finding the targets

// Runs on the launcher's thread, and touches only a descriptor that never changes.
static bool claim_signal(int tid, int signal, void *context) {
    struct ebprof *profiler = context;
    int map = atomic_load(&profiler->stop_signals);
    uint32_t sent = 0;
    return map > 0 && map_get(map, &tid, &sent) == 0 && sent == (uint32_t)signal &&
           map_delete(map, &tid) == 0;
}

static int add_listed(struct ebprof *profiler, int pid, struct ebprof_error *error) {
    struct target *target = target_for(profiler, pid);
    return target ? target_read(profiler, target, error) : fail_memory(error);
}

// The others may be gone or unreadable by now, which is no reason to give up.
static int read_the_rest(struct ebprof *profiler, struct ebprof_error *error) {
    size_t unreadable = 0;
    each_target (target, profiler) {
        struct ebprof_error reason;
        int status = target->stale ? target_read(profiler, target, &reason) : 0;
        if (status == -E2BIG || status == -ENOMEM || status == -EINVAL)
            return fail(error, status, "%s", reason.message);
        if (status < 0 && status != -ESRCH && !unreadable++)
            warn(profiler, "a process is left out, and maybe others like it: %s", reason.message);
    }
    return 0;
}

static int add_descendants(struct ebprof *profiler, struct ebprof_error *error) {
    struct pids pids = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < options_of(profiler)->pid_count; i++)
        status = scan_descendants(options_of(profiler)->pids[i], &pids);
    list_each (pid, &pids)
        if (status == 0 && !target_for(profiler, *pid))
            status = -ENOMEM;
    list_free(&pids);
    return status == -ENOMEM ? fail_memory(error) : read_the_rest(profiler, error);
}

static int launch_command(struct ebprof *profiler, struct ebprof_error *error) {
    const struct ebprof_options *options = options_of(profiler);
    struct launch_options launch = {options->command, options->follow, profiler->file_limit,
                                    claim_signal, profiler};
    int status = launch_start(&launch, &profiler->launch, error);
    if (status < 0)
        return status;
    profiler->holds_command = launch_take_stop(profiler->launch, -1, &profiler->first_hold);
    if (!profiler->holds_command)
        return fail(error, -ESRCH, "%s ended before it could start", options->command.items[0]);
    if (!options->hot)
        return watch_read_held(profiler, &profiler->first_hold, error);
    // What matters in it shows only once it runs.
    profiler->holds_command = false;
    profiler->lets_go = true;
    launch_let_go(profiler->launch);
    usleep(SETTLING_US);
    status = add_listed(profiler, launch_pid(profiler->launch), error);
    return status != -ESRCH
               ? status
               : fail(error, status,
                      "%s ended before it could be sampled; name its functions with -f",
                      options->command.items[0]);
}

static int find_targets(struct ebprof *profiler, struct ebprof_error *error) {
    const struct ebprof_options *options = options_of(profiler);
    if (request_takes_new_processes(&profiler->request))
        profiler->deployment.unfiltered =
            "the probes must be ready in processes that have not been examined";
    int status = 0;
    for (size_t i = 0; status == 0 && i < options->pid_count; i++)
        status = add_listed(profiler, options->pids[i], error);
    if (status == 0 && options->pid_count && options->follow)
        status = add_descendants(profiler, error);
    if (status == 0 && options->cgroup)
        status = cgroup_find(options->cgroup, &profiler->cgroup, error);
    if (status == 0 && request_matches_processes(&profiler->request) &&
        (status = watch_take_census(profiler, error)) == 0)
        status = read_the_rest(profiler, error);
    if (status == 0 && options->command.count)
        status = launch_command(profiler, error);
    return status < 0 ? status : wishes_open_files(profiler, error);
}

// ---- Going live

static int attach_all(struct ebprof *profiler, struct ebprof_error *error) {
    int status = deploy_plan(profiler, error);
    // A warning that a hook is unsafe comes before the hook.
    listeners_dispatch(&profiler->listeners);
    each_target (target, profiler)
        if (status == 0)
            status = target_publish(profiler, target, error);
    return status < 0 ? status : deploy(profiler, COVER_ALL, error);
}

static bool is_starting(const struct ebprof *profiler) {
    const struct target *command =
        profiler->launch ? target_find(profiler, launch_pid(profiler->launch)) : NULL;
    return command && command->starting;
}

// Lets the command's loader run until it has mapped the libraries, and holds it there.
static int await_libraries(struct ebprof *profiler, struct ebprof_error *error) {
    int status = 0, ignored;
    while (status >= 0 && is_starting(profiler)) {
        if (profiler->holds_command)
            launch_release(profiler->launch, &profiler->first_hold);
        profiler->holds_command =
            launch_take_stop(profiler->launch, HOLD_WAIT_MS, &profiler->first_hold);
        if (profiler->holds_command)
            status = watch_read_held(profiler, &profiler->first_hold, error);
        else if (launch_wait(profiler->launch, 0, &ignored) == 0)
            return fail(error, -ESRCH, "%s ended while its libraries were being loaded",
                        options_of(profiler)->command.items[0]);
    }
    return status < 0 ? status : 0;
}

static int check_findings(struct ebprof *profiler, struct ebprof_error *error) {
    bool globs;
    int status = wishes_check(profiler, error);
    // A debug file that fits nothing is the likelier cause of a missing name.
    if ((status == -ENOENT || (status == 0 && !wishes_pending(profiler, &globs))) &&
        !request_takes_new_processes(&profiler->request))
        status = object_pool_check_debug_files(profiler->pool, error) ?: status;
    if (status == 0)
        status = deploy_plan(profiler, error);
    const struct catalog_row *skipped = NULL;
    list_each (row, &profiler->catalog.rows) {
        if ((*row)->probed)
            return status;
        skipped = !skipped && (*row)->first ? *row : skipped;
    }
    if (status == 0 && skipped && !wishes_pending(profiler, &globs))
        return fail(error, -EINVAL, "nothing can be probed: %s is %s; name another function",
                    skipped->label.name, skipped->first->told);
    return status;
}

static int start(struct ebprof *profiler, struct pick *pick, struct ebprof_error *error) {
    int status = features_detect(&profiler->features, error);
    if (status == 0)
        status = find_targets(profiler, error);
    bool loads_libraries = status == 0 && is_starting(profiler);
    if (status == 0 && options_of(profiler)->hot)
        status = pick_candidates(profiler, pick, error);
    if (status == 0)
        status = loads_libraries ? deploy_plan(profiler, error) : check_findings(profiler, error);
    if (status == 0)
        status = load_programs(profiler, error);
    if (status == 0)
        status = attach_all(profiler, error);
    if (status < 0)
        return status;
    if (options_of(profiler)->hot)
        status = pick_settle(profiler, pick, error);
    if (status < 0)
        return status;
    counting_reset(profiler);
    if (loads_libraries) {
        // The loader's own functions may be among those asked for, so they count; its wait does
        // not.
        profiler->programs.control->counting = !options_of(profiler)->paused;
        if ((status = await_libraries(profiler, error)) == 0 &&
            (status = check_findings(profiler, error)) == 0)
            status = attach_all(profiler, error);
    }
    // Children born while the probes went in.
    if (status == 0 && options_of(profiler)->follow && options_of(profiler)->pid_count &&
        (status = add_descendants(profiler, error)) == 0)
        status = attach_all(profiler, error);
    return status;
}

int ebprof_start(struct ebprof *profiler, struct ebprof_error *error) {
    if (profiler->state != EBPROF_STATE_NEW)
        return fail_usage(error, "a profiler starts only once; make another with ebprof_new()");
    list_each (warning, &profiler->request.warnings)
        warn(profiler, "%s", *warning);
    struct pick pick = {0};
    int status = start(profiler, &pick, error);
    pick_clear(&pick);
    if (status < 0) {
        if (profiler->holds_command)
            launch_abort(profiler->launch);
        profiler->holds_command = false;
        profiler->origin_ns = 0;
        ebprof_stop(profiler);
        return status;
    }
    profiler->state = options_of(profiler)->paused ? EBPROF_STATE_PAUSED : EBPROF_STATE_RUNNING;
    profiler->paused_at = profiler->origin_ns = clock_now_ns();
    profiler->origin_unix_ns = clock_read_ns(CLOCK_REALTIME);
    profiler->next_calibration_at = profiler->origin_ns + NS_PER_SECOND;
    if (profiler->state == EBPROF_STATE_RUNNING)
        counting_begin(profiler);
    listeners_dispatch(&profiler->listeners);
    return 0;
}
