#include "feature/budget/estimate.h"

#include <math.h>

enum { STEADY_IO_CALLS = 4, MAX_SPEED_UP = 50, MAX_COST_OVER_WORK = 20 };

struct work work_between(struct work earlier, struct work later) {
    return (struct work){
        later.cpu_ns - earlier.cpu_ns,     later.io_bytes - earlier.io_bytes,
        later.io_calls - earlier.io_calls, later.wall_ns - earlier.wall_ns,
        later.cost_ns - earlier.cost_ns,   later.cpu_is_exact && earlier.cpu_is_exact};
}

bool work_reads_steadily(struct work stretch) {
    return stretch.io_calls >= STEADY_IO_CALLS && stretch.io_bytes > 0;
}

// Bytes read are exact where they flow steadily. CPU time has the probes' cost taken
// out, which is most of it in a busy window, so a small error in that cost weighs heavily.
double work_ratio(struct work gap, struct work window) {
    if (window.wall_ns <= 0)
        return 0;
    // With too many threads to count exactly, a reading lags and can make a short window look idle.
    // The target was at least half as busy as in the gap, though ebprof may have taken a CPU from
    // it.
    if (!window.cpu_is_exact && gap.wall_ns > 0 && window.cost_ns > 0)
        window.cpu_ns =
            fmax(window.cpu_ns, (window.wall_ns * gap.cpu_ns / gap.wall_ns - window.cost_ns) / 2);
    // Nor are the probes ever taken to be all of its time.
    window.cpu_ns = window.cost_ns > 0 ? fmax(window.cpu_ns, window.cost_ns / MAX_COST_OVER_WORK)
                                       : window.cpu_ns;
    double most = gap.wall_ns / window.wall_ns * MAX_SPEED_UP, ratio = most;
    if (work_reads_steadily(window))
        ratio = gap.io_bytes / window.io_bytes;
    else if (window.cpu_ns > 0)
        ratio = gap.cpu_ns / window.cpu_ns;
    else if (gap.cpu_ns <= 0)
        ratio = gap.wall_ns / window.wall_ns;
    return ratio < 0 ? 0 : ratio < most ? ratio : most;
}

// Makes the window that has just ended the one that the next gap is judged by. CPU time is too
// noisy for one short window; where it is all that there is, the windows before count too, less and
// less.
static void remember_window(struct estimate *estimate, struct work window) {
    const double kept = 0.9;
    const struct work *known = &estimate->last_window;
    double calls = estimate->window_calls;
    if (!work_reads_steadily(window)) {
        window = (struct work){known->cpu_ns * kept + window.cpu_ns,
                               0,
                               0,
                               known->wall_ns * kept + window.wall_ns,
                               known->cost_ns * kept + window.cost_ns,
                               window.cpu_is_exact};
        calls += estimate->last_window_calls * kept;
    }
    estimate->last_window = window;
    estimate->last_window_calls = calls;
}

void estimate_begin_gap(struct estimate *estimate, struct work now) {
    // A burst was picked for being busy, so any window at a time of our own choosing says more.
    if (estimate->just_found && estimate->gap.wall_ns > 0) {
        estimate->last_window = (struct work){0};
        estimate->last_window_calls = 0;
        estimate->just_found = false;
    }
    struct work before = estimate->last_window, after = work_between(estimate->since, now);
    struct work both = {before.cpu_ns + after.cpu_ns,     before.io_bytes + after.io_bytes,
                        before.io_calls + after.io_calls, before.wall_ns + after.wall_ns,
                        before.cost_ns + after.cost_ns,   after.cpu_is_exact};
    estimate->settled_calls +=
        (estimate->last_window_calls + estimate->window_calls) * work_ratio(estimate->gap, both);
    remember_window(estimate, after);
    estimate->gap = (struct work){0};
    estimate->since = now;
    estimate->out = true;
}

void estimate_begin_window(struct estimate *estimate, struct work now) {
    estimate->gap = work_between(estimate->since, now);
    estimate->window_calls = 0;
    estimate->since = now;
    estimate->out = false;
}

void estimate_settle(struct estimate *estimate, struct work now) {
    if (!estimate->out)
        estimate_begin_gap(estimate, now);
    estimate->settled_calls = estimate_unseen_calls(estimate, now);
    estimate->since = now;
}

// The gap that is under way, or that the open window follows, has only the window before it.
double estimate_unseen_calls(const struct estimate *estimate, struct work now) {
    struct work gap = estimate->out ? work_between(estimate->since, now) : estimate->gap;
    return estimate->settled_calls +
           estimate->last_window_calls * work_ratio(gap, estimate->last_window);
}

bool estimate_is_rough(const struct estimate *estimate) {
    struct work window = estimate->last_window;
    return estimate->last_window_calls > 0 && !work_reads_steadily(window) &&
           window.cost_ns > 2 * fmax(window.cpu_ns, 0);
}
