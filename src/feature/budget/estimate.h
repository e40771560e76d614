// The arithmetic of a budget: how many calls a row missed while its probes were out.
#ifndef EBPROF_FEATURE_BUDGET_ESTIMATE_H
#define EBPROF_FEATURE_BUDGET_ESTIMATE_H

#include <stdbool.h>
#include <stdint.h>

// Ways to tell how much work the targets have done. Probes slow them down, so time alone would
// understate what happens while the probes are out.
struct work {
    double cpu_ns; // Less the probes' cost.
    double io_bytes, io_calls;
    double wall_ns;
    double cost_ns; // Of the probes.
    bool cpu_is_exact;
};

struct work work_between(struct work earlier, struct work later);
bool work_reads_steadily(struct work stretch);

// How many times the work of `window` was done in `gap`.
double work_ratio(struct work gap, struct work window);

// A throttled row's windows, in which its probes are in, and the gaps between them.
struct estimate {
    bool out;
    bool just_found;              // Its last window is the burst for which it was throttled.
    struct work since;            // When its window or gap began.
    struct work last_window, gap; // The gap is the one before the open window.
    double window_calls, last_window_calls;
    double settled_calls; // In the gaps that have had a whole window on each side.
};

void estimate_begin_gap(struct estimate *estimate, struct work now);
void estimate_begin_window(struct estimate *estimate, struct work now);

// Ends the last gap where no window will follow.
void estimate_settle(struct estimate *estimate, struct work now);

double estimate_unseen_calls(const struct estimate *estimate, struct work now);

// Whether its windows' work was so small beside the probes' cost that errors in the cost swamp it.
bool estimate_is_rough(const struct estimate *estimate);

#endif
