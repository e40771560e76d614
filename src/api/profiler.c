// A profiler's life, but for its start: making, polling, stopping and freeing it.
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "api/counting.h"
#include "api/deploy.h"
#include "api/governor.h"
#include "api/journal.h"
#include "api/snapshot.h"
#include "api/targets.h"
#include "api/watch.h"
#include "api/wishes.h"
#include "model/profile.h"

#define TICK_NS (25 * NS_PER_MS)
#define QUICK_TICK_NS (2 * NS_PER_MS)
#define UPKEEP_NS (50 * NS_PER_MS)
#define CALIBRATION_PERIOD_NS NS_PER_SECOND
#define LONG_PAUSE_NS NS_PER_SECOND

enum { EVENTS_PER_POLL = 1 << 14, SETTLING_US = 2000 };

static void set_tick(struct ebprof *profiler, uint64_t tick_ns) {
    struct timespec period = {0, (long)tick_ns};
    if (tick_ns != profiler->tick_ns)
        timerfd_settime(profiler->timer, 0, &(struct itimerspec){period, period}, NULL);
    profiler->tick_ns = tick_ns;
}

static int make_parts(struct ebprof *profiler, struct ebprof_error *error) {
    const struct ebprof_options *options = options_of(profiler);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        profiler->file_limit = files.rlim_cur;
    profiler->epoll = epoll_create1(EPOLL_CLOEXEC);
    profiler->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (profiler->epoll < 0 || profiler->timer < 0 ||
        epoll_ctl(profiler->epoll, EPOLL_CTL_ADD, profiler->timer,
                  &(struct epoll_event){.events = EPOLLIN}) < 0)
        return fail(error, -errno, "cannot open descriptors (%s); raise `ulimit -n`",
                    strerror(errno));
    set_tick(profiler, TICK_NS);
    profiler->pool = object_pool_new(options->debug_files, options->debuginfod);
    profiler->routines = routines_new();
    profiler->closer = closer_new();
    profiler->governor = governor_new();
    profiler->journal.history = history_new();
    profiler->journal.told = profile_new();
    if (!profiler->pool || !profiler->routines || !profiler->closer || !profiler->governor ||
        !profiler->journal.history || !profiler->journal.told)
        return fail_memory(error);
    int status = heap_profiler_new(options, &profiler->heap, error);
    return status < 0
               ? status
               : catalog_open(&profiler->catalog, &profiler->request, CALIBRATION_ROWS_END, error);
}

int ebprof_new(const struct ebprof_options *options, struct ebprof **made,
               struct ebprof_error *error) {
    *made = NULL;
    struct ebprof *profiler = calloc(1, sizeof *profiler);
    if (!profiler)
        return fail_memory(error);
    profiler->epoll = profiler->timer = -1;
    int status = request_read(options, &profiler->request, error);
    if (status == 0)
        status = make_parts(profiler, error);
    if (status < 0)
        ebprof_free(profiler);
    else
        *made = profiler;
    return status;
}

int ebprof_fd(const struct ebprof *profiler) {
    return profiler->epoll;
}

enum ebprof_state ebprof_get_state(const struct ebprof *profiler) {
    return profiler->state;
}

int ebprof_subscribe(struct ebprof *profiler, const struct ebprof_listener_options *options,
                     struct ebprof_error *error) {
    int id = listeners_add(&profiler->listeners, options, error);
    journal_tune_rows(profiler, 0);
    return id;
}

int ebprof_unsubscribe(struct ebprof *profiler, int id) {
    int status = listeners_remove(&profiler->listeners, id);
    journal_tune_rows(profiler, 0);
    return status;
}

// ---- Polling

static void release_command(struct ebprof *profiler) {
    if (!profiler->holds_command)
        return;
    profiler->holds_command = false;
    launch_release(profiler->launch, &profiler->first_hold);
}

// Early points are close together, so that a short run has a history too.
static void keep_history(struct ebprof *profiler, uint64_t now) {
    if (now < profiler->next_history_at)
        return;
    snapshot_note_history(profiler);
    uint64_t period_ns =
        since_origin(profiler, now) < 5 * NS_PER_SECOND ? NS_PER_SECOND / 4 : NS_PER_SECOND;
    uint64_t affordable_ns = (clock_now_ns() - now) * 20;
    profiler->next_history_at = now + (period_ns > affordable_ns ? period_ns : affordable_ns);
}

// In a program that profiles itself, the measuring would show in the figures.
static void follow_drift(struct ebprof *profiler, uint64_t now) {
    if (now < profiler->next_calibration_at || target_find(profiler, getpid()))
        return;
    calibration_follow_drift(profiler->calibration);
    uint64_t end = clock_now_ns();
    // Where even this is slow, as under emulation, it is done less often.
    profiler->next_calibration_at = end + CALIBRATION_PERIOD_NS + (end - now) * 100;
}

static void tick(struct ebprof *profiler) {
    uint64_t now = clock_now_ns();
    watch_pulse(profiler);
    if (is_counting(profiler))
        governor_tick(profiler, false);
    if (now >= profiler->next_upkeep_at && !governor_is_hurried(profiler)) {
        profiler->next_upkeep_at = now + UPKEEP_NS - TICK_NS / 2;
        heap_profiler_tick(profiler->heap, profiler->origin_ns);
        journal_tell_losses(profiler);
        if (is_counting(profiler)) {
            keep_history(profiler, now);
            follow_drift(profiler, now);
        }
    }
    struct ebprof_error error;
    if (profiler->state == EBPROF_STATE_PAUSED && now - profiler->paused_at > LONG_PAUSE_NS &&
        profiler->deployment.coverage != COVER_HEAP_ONLY &&
        deploy(profiler, COVER_HEAP_ONLY, &error) < 0)
        warn(profiler, "%s", error.message);
    bool globs, awaits_code = wishes_pending(profiler, &globs) &&
                              !profiler->deployment.unfiltered && !profiler->launch;
    uint64_t tick_ns = awaits_code ? QUICK_TICK_NS : TICK_NS,
             governor_ns = governor_tick_ns(profiler);
    set_tick(profiler, governor_ns < tick_ns ? governor_ns : tick_ns);
}

static void do_work(struct ebprof *profiler, bool ticked) {
    int ignored;
    ring_drain(profiler->control_events, EVENTS_PER_POLL);
    watch_serve_holds(profiler);
    if (profiler->launch)
        launch_wait(profiler->launch, 0, &ignored);
    if (ticked)
        tick(profiler);
    watch_catch_up(profiler);
    if (!request_matches_processes(&profiler->request) && !targets_alive(profiler)) {
        counting_end(profiler);
        journal_tell_losses(profiler);
        profiler->state = EBPROF_STATE_TARGETS_EXITED;
    }
}

static int wait_and_work(struct ebprof *profiler, int timeout_ms, struct ebprof_error *error) {
    release_command(profiler);
    struct epoll_event ready;
    if (epoll_wait(profiler->epoll, &ready, 1, profiler->listeners.queue.count ? 0 : timeout_ms) <
            0 &&
        errno != EINTR)
        return fail(error, -errno, "cannot wait for events: %s", strerror(errno));
    uint64_t expirations;
    bool ticked = read(profiler->timer, &expirations, sizeof expirations) > 0;
    ring_drain(profiler->events, EVENTS_PER_POLL);
    if (profiler->state != EBPROF_STATE_STOPPED)
        do_work(profiler, ticked);
    listeners_dispatch(&profiler->listeners);
    return 0;
}

int ebprof_poll(struct ebprof *profiler, int timeout_ms, struct ebprof_error *error) {
    if (!profiler->origin_ns || profiler->listeners.dispatching)
        return fail_usage(
            error,
            "ebprof_poll() needs a profiler that has started, and cannot be called by a listener");
    if (!target_find(profiler, getpid()))
        return wait_and_work(profiler, timeout_ms, error);
    profiler->listeners.library_tid = &profiler->programs.control->library_tid;
    profiler->programs.control->library_tid = (uint32_t)gettid();
    int status = wait_and_work(profiler, timeout_ms, error);
    profiler->programs.control->library_tid = 0;
    return status;
}

// ---- Ending

void ebprof_stop(struct ebprof *profiler) {
    if (profiler->state == EBPROF_STATE_STOPPED)
        return;
    profiler->state = EBPROF_STATE_STOPPED;
    if (profiler->loaded) {
        profiler->programs.control->tracing = 0;
        counting_end(profiler);
        profiler->programs.control->finished = 1;
    }
    if (profiler->origin_ns) {
        // Programs that are running now finish their counting.
        usleep(SETTLING_US);
        ring_drain(profiler->control_events, MAX_CONTROL_EVENTS);
        journal_drain(profiler);
        journal_tell_losses(profiler);
        snapshot_note_history(profiler);
        wishes_warn_of_misses(profiler);
    }
    deploy_clear(&profiler->deployment);
    calibration_detach(profiler->calibration, profiler->closer);
    profiler->holds_command = false;
    if (profiler->launch) {
        epoll_ctl(profiler->epoll, EPOLL_CTL_DEL, launch_fd(profiler->launch), NULL);
        launch_let_go(profiler->launch);
    }
    if (profiler->control_events)
        epoll_ctl(profiler->epoll, EPOLL_CTL_DEL, profiler->programs.maps[MAP_CONTROL_EVENTS],
                  NULL);
}

size_t ebprof_wait_detached(struct ebprof *profiler, int timeout_ms) {
    return closer_wait(profiler->closer, timeout_ms);
}

int ebprof_command_pid(const struct ebprof *profiler) {
    return profiler->launch ? launch_pid(profiler->launch) : 0;
}

int ebprof_wait_command(struct ebprof *profiler, int timeout_ms, int *status) {
    return profiler->launch ? launch_wait(profiler->launch, timeout_ms, status) : -ECHILD;
}

void ebprof_free(struct ebprof *profiler) {
    if (!profiler)
        return;
    ebprof_stop(profiler);
    if (profiler->launch)
        launch_free(profiler->launch);
    closer_free(profiler->closer);
    calibration_free(profiler->calibration);
    ring_free(profiler->events);
    ring_free(profiler->control_events);
    if (profiler->heap)
        heap_profiler_free(profiler->heap);
    programs_close(&profiler->programs);
    targets_clear(profiler);
    catalog_close(&profiler->catalog);
    routines_free(profiler->routines);
    if (profiler->pool)
        object_pool_free(profiler->pool);
    governor_free(profiler->governor);
    journal_clear(&profiler->journal);
    listeners_clear(&profiler->listeners);
    request_clear(&profiler->request);
    free(profiler->cgroup.path);
    if (profiler->epoll >= 0)
        close(profiler->epoll);
    if (profiler->timer >= 0)
        close(profiler->timer);
    free(profiler);
}
