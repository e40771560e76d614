// Measures how much work the targets have done, for a budget's estimates.
#ifndef EBPROF_FEATURE_BUDGET_WORK_METER_H
#define EBPROF_FEATURE_BUDGET_WORK_METER_H

#include "feature/budget/estimate.h"
#include "kernel/cpu_counters.h"
#include "session/session.h"

// Starts as zeros.
struct work_meter {
    struct cpu_counters counters; // Open only during a window.
    double counters_origin_ns;    // The CPU time that they count from.
    double clock_error_ns;        // What they have shown the processes' own clocks to lack.
    double clock_ns; // The targets' CPU time by their own clocks, at the latest reading.
    struct work latest, window_began;
    bool estimates;      // Otherwise only the clocks are read.
    bool reads_steadily; // In the last window, so that CPU time was not needed.
};

// Sets `latest`. `cost_ns` is that of all the probes so far.
void work_meter_read(struct work_meter *meter, const struct session *session, double cost_ns);

// A window is too short for the processes' own clocks.
void work_meter_begin_window(struct work_meter *meter, const struct session *session);
void work_meter_end_window(struct work_meter *meter);

#endif
