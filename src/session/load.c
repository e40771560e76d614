// Loads the programs for a run.
#include <string.h>
#include <sys/epoll.h>

#include "base/counter.h"
#include "base/error.h"
#include "kernel/rings.h"
#include "kernel/stack_maps.h"
#include "session/command.h"
#include "session/reconciler.h"
#include "session/run_state.h"
#include "stacks/stacks.h"

enum { SPARE_ROWS = 2048, PROBES_PER_ROW = 8, SMALL_RING = 1 << 20 };

static void choose_targets(const struct run *run, struct settings *settings) {
    const struct ebprof_options *options = &run->request.options;
    settings->cgroup_id = monitor_cgroup_id(run->monitor);
    bool old_cgroup = options->cgroup && !settings->cgroup_id;
    if (options->comm)
        strncpy(settings->comm, options->comm, sizeof settings->comm - 1);
    settings->match = request_matches_processes(&run->request) && !old_cgroup;
    settings->follow = options->follow || old_cgroup;
    settings->shares = request_takes_new_processes(&run->request) || options->pid_count > 1;
}

static void take_event(const void *record, size_t size, void *context) {
    features_call(&((struct run *)context)->features, record, record, size);
}

// `fd` may be a negative errno.
static int listen_to(const struct run *run, int fd, struct ebprof_error *error) {
    if (fd >= 0 &&
        epoll_ctl(run->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0)
        return 0;
    int status = fd < 0 ? fd : -errno;
    return fail(error, status, "cannot read the kernel's events (%s); %s", strerror(-status),
                status == -ENOMEM     ? "free some memory, or lower --ring-size"
                : status == -ENOSPC   ? "raise the sysctl fs.epoll.max_user_watches"
                : is_shortage(status) ? "raise `ulimit -n`"
                                      : "run `ebprof doctor`");
}

static bool make_stacks(struct session *session) {
    bool whole = (session->stacks = stacks_new(session->programs));
    each_target (target, session->targets)
        if (whole && target->analysis && !target->starting)
            whole = stacks_add_process(session->stacks, target->space);
    return whole;
}

static int connect_parts(struct run *run, const struct capacity *capacity,
                         struct ebprof_error *error) {
    struct session *session = &run->session;
    catalog_connect(session->catalog, session->programs, capacity->rows);
    if (!(run->backend = backend_new(session->programs, session->calibration)) ||
        !(session->cgroups = cgroups_new(session->programs)) ||
        !reconciler_connect(session->reconciler, run->backend) ||
        (capacity->stacks && !make_stacks(session)))
        return fail_memory(error);
    run->control_fd = monitor_connect(run->monitor);
    int status =
        listen_to(run, run->control_fd, error)
            ?: listen_to(run,
                         ring_new(session->programs, MAP_EVENTS, take_event, run, &session->events),
                         error);
    if (status < 0 || !session->command)
        return status;
    command_connect(session->command);
    return listen_to(run, launch_fd(command_launch(session->command)), error);
}

int run_load(struct run *run, size_t planned_probes, struct ebprof_error *error) {
    struct session *session = &run->session;
    int status = programs_new(&session->kernel, &session->programs, error);
    if (status < 0)
        return status;
    struct capacity capacity = {.rows = catalog_row_count(session->catalog) + SPARE_ROWS,
                                .ring_bytes = SMALL_RING};
    choose_targets(run, programs_settings(session->programs));
    features_call(&run->features, configure, programs_settings(session->programs), &capacity);
    stack_maps_configure(session->programs, capacity.stacks);
    capacity.rows = counter_min(capacity.rows, MAX_ROWS - capacity.python_rows);
    programs_settings(session->programs)->first_python_row = (uint32_t)capacity.rows;
    struct program_sizes sizes = {(uint32_t)(capacity.rows + capacity.python_rows),
                                  (uint32_t)(RESERVED_PROBES + 2 * planned_probes +
                                             capacity.probes + PROBES_PER_ROW * capacity.rows),
                                  run->request.options.ring_bytes ?: capacity.ring_bytes,
                                  request_takes_new_processes(&run->request),
                                  run->request.options.returns == EBPROF_RETURNS_TRAMPOLINE};
    return programs_load(session->programs, &sizes, error)
               ?: calibration_start(session->programs, &session->calibration, error)
               ?: connect_parts(run, &capacity, error);
}

// Only the maps that were not in use can still be sized.
static void configure_again(void *context) {
    struct run *run = context;
    struct programs *programs = run->session.programs;
    struct capacity capacity = {0};
    features_call(&run->features, configure, programs_settings(programs), &capacity);
    stack_maps_configure(programs, capacity.stacks);
    run->wants_stacks = capacity.stacks;
}

int run_reload(struct run *run, struct ebprof_error *error) {
    struct session *session = &run->session;
    int status = programs_reload(session->programs, configure_again, run, error);
    if (status < 0)
        return status;
    reconciler_note_reload(session->reconciler);
    struct ebprof_error reason;
    if (calibration_renew(session->calibration, &reason) < 0)
        warn(session->journal, "the probes' cost is no longer measured: %s", reason.message);
    if (run->wants_stacks && !session->stacks && !make_stacks(session))
        return fail_memory(error);
    return 0;
}
