// Measures how much work the targets have done, for a budget's estimates.
#ifndef EBPROF_API_WORK_METER_H
#define EBPROF_API_WORK_METER_H

#include "api/state.h"
#include "feature/budget/estimate.h"
#include "kernel/cpu_counters.h"

// Starts as zeros.
struct work_meter {
    struct cpu_counters counters; // Open only during a window.
    double counters_origin_ns;    // The CPU time that they count from.
    double clock_error_ns;        // What they have shown the processes' own clocks to lack.
    struct work latest, window_began;
    bool reads_steadily; // In the last window, so that CPU time was not needed.
};

// Sets `latest`, after targets_update_cpu(). `cost_ns` is that of all the probes so far.
void work_meter_read(struct work_meter *meter, const struct ebprof *profiler, double cost_ns);

// A window is too short for the processes' own clocks.
void work_meter_begin_window(struct work_meter *meter, const struct ebprof *profiler);
void work_meter_end_window(struct work_meter *meter);

#endif
