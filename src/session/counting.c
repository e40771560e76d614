// Pause, resume, reset and marks.
#include <unistd.h>

#include "base/clock.h"
#include "kernel/heap_maps.h"
#include "kernel/rings.h"
#include "session/reconciler.h"
#include "session/run_state.h"

void run_count(struct run *run, bool on) {
    if (on == run_clock_is_counting(run->session.clock))
        return;
    features_call(&run->features, switch_counting, on);
    run_clock_count(run->session.clock, run->session.programs, on);
    run->paused_at = clock_now_ns();
}

void run_pause(struct run *run) {
    if (run->state != EBPROF_STATE_RUNNING)
        return;
    run_count(run, false);
    run_note_history(run);
    run->state = EBPROF_STATE_PAUSED;
}

int run_resume(struct run *run, struct ebprof_error *error) {
    const struct session *session = &run->session;
    if (run->state != EBPROF_STATE_PAUSED)
        return 0;
    if (run->probes_are_out) {
        // New links must know whether the main thread is still there.
        monitor_poll(run->monitor);
        catalog_suspend_all(session->catalog, false);
        int status = reconciler_settle(session->reconciler, error);
        catalog_suspend_all(session->catalog, run->probes_are_out = status < 0);
        if (status < 0)
            return status;
    }
    run_count(run, true);
    run->state = EBPROF_STATE_RUNNING;
    return 0;
}

void run_reset(struct run *run) {
    const struct session *session = &run->session;
    ring_drain_all(session->events);
    run_tell_losses(run);
    run_clock_reset(session->clock);
    // Nothing slow may come between these two, or a feature would cover less time than the rows.
    programs_reset(session->programs);
    features_call(&run->features, reset);
    programs_sweep(session->programs);
    if (run->has_started)
        catalog_restart(session->catalog, session->clock);
    journal_reset(session->journal);
    if (reconciler_has_failed(session->reconciler))
        journal_note_gap(session->journal, GAP_FAILED_CHANGE);
    run_retell_losses(run);

    run_choose_events(run);
}

void run_mark(struct run *run, const char *name) {
    const struct session *session = &run->session;
    ring_drain_all(session->events);
    uint64_t live_bytes = heap_maps_shared(session->programs)->gauges[HEAP_WHOLE].held.bytes;
    journal_add_mark(session->journal,
                     (struct ebprof_mark){(char *)name, run_clock_now(session->clock), live_bytes,
                                          getpid(), gettid()});
}
