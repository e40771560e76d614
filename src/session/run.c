// Making, polling, stopping and freeing a run.
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "kernel/control.h"
#include "kernel/rings.h"
#include "session/command.h"
#include "session/reconciler.h"
#include "session/run_state.h"
#include "stacks/stacks.h"

#define TICK_NS (25 * NS_PER_MS)
#define QUICK_TICK_NS (2 * NS_PER_MS)
#define UPKEEP_NS (50 * NS_PER_MS)
#define CALIBRATION_PERIOD_NS NS_PER_SECOND
#define LONG_PAUSE_NS NS_PER_SECOND

enum { EVENTS_PER_POLL = 1 << 14, SETTLING_US = 2000 };

static void wake_at(const struct run *run, uint64_t ns) {
    struct itimerspec when = {
        .it_value = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)}};
    timerfd_settime(run->timer, TFD_TIMER_ABSTIME, &when, NULL);
}

static int open_descriptors(struct run *run, struct ebprof_error *error) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        run->file_limit = files.rlim_cur;
    run->epoll = epoll_create1(EPOLL_CLOEXEC);
    run->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (run->epoll < 0 || run->timer < 0 ||
        epoll_ctl(run->epoll, EPOLL_CTL_ADD, run->timer, &(struct epoll_event){.events = EPOLLIN}))
        return fail(error, -errno, "cannot open descriptors (%s); raise `ulimit -n`",
                    strerror(errno));
    wake_at(run, clock_now_ns());
    return 0;
}

static bool make_parts(struct run *run) {
    struct session *session = &run->session;
    session->request = &run->request;
    session->features = &run->features;
    run->intake.session = session;
    return (session->listeners = listeners_new()) &&
           (session->targets = targets_new(&run->request.options)) &&
           (session->clock = run_clock_new(session->targets)) &&
           (session->journal = journal_new(session->listeners, session->clock)) &&
           (session->catalog = catalog_new(session->request, session->journal)) &&
           (session->reconciler = reconciler_new(session->request, session->catalog,
                                                 session->targets, session->journal)) &&
           (run->monitor = monitor_new(&run->intake)) && (run->history = history_new());
}

static int open_feature(struct run *run, const struct feature *table, struct ebprof_error *error) {
    struct active_feature feature = {table, NULL};
    int status = table->open(&run->session, &feature.state, error);
    if (!feature.state || list_push(&run->features, feature))
        return status;
    table->close(feature.state);
    return fail_memory(error);
}

int run_open_features(struct run *run, struct ebprof_error *error) {
    int status = 0;
    for (const struct feature *const *table = run->known_features; status == 0 && *table; table++)
        if (!feature_state(&run->session, *table))
            status = open_feature(run, *table, error);
    return status;
}

int run_new(const struct ebprof_options *options, const struct feature *const *features,
            struct run **made, struct ebprof_error *error) {
    struct run *run = calloc(1, sizeof *run);
    if (!run)
        return fail_memory(error);
    run->epoll = run->timer = run->control_fd = -1;
    int status = request_read(options, &run->request, error) ?: open_descriptors(run, error);
    if (status == 0 && !make_parts(run))
        status = fail_memory(error);
    run->known_features = features;
    status = status ?: run_open_features(run, error);
    if (status < 0)
        run_free(run);
    else
        *made = run;
    return status;
}

void run_free(struct run *run) {
    struct session *session = &run->session;
    command_free(session->command);
    features_call(&run->features, close);
    list_free(&run->features);
    monitor_free(run->monitor);
    reconciler_free(session->reconciler);
    free(run->backend);
    calibration_free(session->calibration);
    ring_free(session->events);
    stacks_free(session->stacks);
    cgroups_free(session->cgroups);
    programs_free(session->programs);
    intake_clear(&run->intake);
    catalog_free(session->catalog);
    targets_free(session->targets);
    history_free(run->history);
    journal_free(session->journal);
    free(session->clock);
    listeners_free(session->listeners);
    request_clear(&run->request);
    if (run->epoll >= 0)
        close(run->epoll);
    if (run->timer >= 0)
        close(run->timer);
    free(run);
}

const struct session *run_session(const struct run *run) {
    return &run->session;
}

enum ebprof_state run_state(const struct run *run) {
    return run->state;
}

bool run_has_started(const struct run *run) {
    return run->has_started;
}

int run_fd(const struct run *run) {
    return run->epoll;
}

void run_choose_events(struct run *run) {
    if (run->session.events)
        features_call(&run->features, choose_events);
}

// ---- Polling

// Early points are close together, so that a short run has a history too.
static void keep_history(struct run *run, uint64_t now) {
    if (now < run->next_history_at)
        return;
    run_note_history(run);
    uint64_t period_ns = run_clock_at(run->session.clock, now) / 16;
    period_ns = counter_min(counter_max(period_ns, 100 * NS_PER_MS), NS_PER_SECOND);
    run->next_history_at = now + counter_max(period_ns, (clock_now_ns() - now) * 20);
}

// In a program that profiles itself, the measuring would show in the stats.
static void follow_drift(struct run *run, uint64_t now) {
    if (now < run->next_calibration_at || targets_find(run->session.targets, getpid()))
        return;
    calibration_follow_drift(run->session.calibration);
    uint64_t end = clock_now_ns();
    // A short run needs its measurements early. Where even one is slow, as under emulation, they
    // are made less often.
    uint64_t period_ns = counter_min(run_clock_now(run->session.clock) / 4, CALIBRATION_PERIOD_NS);
    run->next_calibration_at = end + period_ns + (end - now) * 100;
}

static void do_upkeep(struct run *run, uint64_t now) {
    run->next_upkeep_at = now + UPKEEP_NS - TICK_NS / 2;
    features_call(&run->features, upkeep);
    run_tell_losses(run);
    if (run_clock_is_counting(run->session.clock)) {
        keep_history(run, now);
        follow_drift(run, now);
    }
}

static void tick(struct run *run, uint64_t now) {
    const struct session *session = &run->session;
    monitor_poll(run->monitor);
    // Only a poll shows that an awaited library has come, unless its process stops for it.
    bool awaits_code = catalog_awaited(session->catalog) && !session->command &&
                       reconciler_is_filtered(session->reconciler);
    uint64_t wait_ns = awaits_code ? QUICK_TICK_NS : TICK_NS;
    list_each (feature, &run->features)
        if (feature->table->tick)
            wait_ns = counter_min(wait_ns, feature->table->tick(feature->state));
    run->next_tick_at = clock_now_ns() + wait_ns;
    if (now >= run->next_upkeep_at && wait_ns > URGENT_TICK_NS)
        do_upkeep(run, now);
    if (run->state == EBPROF_STATE_PAUSED && now - run->paused_at > LONG_PAUSE_NS)
        catalog_suspend_all(session->catalog, run->probes_are_out = true);
}

// Returns whether it has caught up.
static bool work(struct run *run) {
    const struct session *session = &run->session;
    // Its descriptor is readable until it has been reaped.
    if (session->command)
        command_has_ended(session->command);
    run_make_changes(run);
    uint64_t now = clock_now_ns();
    if (now >= run->next_tick_at)
        tick(run, now);
    bool caught_up = monitor_work(run->monitor);
    if (!request_matches_processes(session->request) && !targets_count(session->targets)) {
        run_count(run, false);
        run_tell_losses(run);
        run->state = EBPROF_STATE_TARGETS_EXITED;
    }
    return caught_up;
}

int run_poll(struct run *run, int timeout_ms, struct ebprof_error *error) {
    const struct session *session = &run->session;
    struct programs *own = targets_find(session->targets, getpid()) ? session->programs : NULL;
    if (own)
        control_ignore_thread(own, (uint32_t)gettid());
    struct epoll_event ready;
    int status = 0;
    if (epoll_wait(run->epoll, &ready, 1,
                   listeners_have_queue(session->listeners) ? 0 : timeout_ms) < 0 &&
        errno != EINTR)
        status = fail(error, -errno, "cannot wait for events: %s", strerror(errno));
    ring_drain(session->events, EVENTS_PER_POLL);
    if (run->state == EBPROF_STATE_STOPPED)
        wake_at(run, clock_now_ns() + TICK_NS);
    else
        wake_at(run, work(run) ? run->next_tick_at : clock_now_ns());
    listeners_dispatch(session->listeners, own);
    if (own)
        control_ignore_thread(own, 0);
    return status;
}

// ---- Ending

void run_stop(struct run *run) {
    const struct session *session = &run->session;
    if (run->state == EBPROF_STATE_STOPPED)
        return;
    run->state = EBPROF_STATE_STOPPED;
    listeners_note_stop(session->listeners);
    if (session->events) {
        control_set_tracing(session->programs, false);
        run_count(run, false);
        control_finish(session->programs);
    }
    if (run->has_started) {
        // Programs that are running now finish their counting.
        usleep(SETTLING_US);
        monitor_finish(run->monitor);
        ring_drain_all(session->events);
        features_call(&run->features, stop);
        run_tell_losses(run);
        run_note_history(run);
    }
    reconciler_stop(session->reconciler);
    calibration_detach(session->calibration);
    epoll_ctl(run->epoll, EPOLL_CTL_DEL, run->control_fd, NULL);
    if (session->command) {
        epoll_ctl(run->epoll, EPOLL_CTL_DEL, launch_fd(command_launch(session->command)), NULL);
        if (run->has_started)
            command_end(session->command);
        else
            command_abandon(session->command);
    }
}
