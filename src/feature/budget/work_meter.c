#include "feature/budget/work_meter.h"

#include "session/run_clock.h"
#include "target/process_scan.h"

enum { MAX_METERED_TARGETS = 16, MAX_COUNTED_THREADS = 64 };

static bool is_metered(const struct work_meter *meter, const struct session *session) {
    return meter->estimates && targets_count(session->targets) <= MAX_METERED_TARGETS;
}

void work_meter_read(struct work_meter *meter, const struct session *session, double cost_ns) {
    double clock_ns = meter->clock_ns = (double)run_clock_cpu_ns(session->clock);
    if (meter->counters.count)
        meter->clock_error_ns =
            meter->counters_origin_ns + (double)cpu_counters_read(&meter->counters) - clock_ns;
    meter->latest = (struct work){.cpu_ns = clock_ns + meter->clock_error_ns - cost_ns,
                                  .wall_ns = (double)run_clock_profiled_ns(session->clock),
                                  .cost_ns = cost_ns,
                                  .cpu_is_exact = meter->counters.count > 0};
    if (!is_metered(meter, session))
        return;
    struct process_io io = targets_io(session->targets);
    meter->latest.io_bytes = (double)io.bytes;
    meter->latest.io_calls = (double)io.calls;
}

void work_meter_begin_window(struct work_meter *meter, const struct session *session) {
    meter->window_began = meter->latest;
    meter->counters_origin_ns = meter->clock_ns + meter->clock_error_ns;
    if (meter->reads_steadily || !is_metered(meter, session))
        return;
    struct pids threads = {0};
    bool whole = true;
    each_target (target, session->targets)
        if (target->analysis)
            whole = whole && scan_threads(target->pid, &threads) == 0;
    if (whole && threads.count <= MAX_COUNTED_THREADS)
        cpu_counters_open(&meter->counters, threads.items, threads.count);
    list_free(&threads);
}

void work_meter_end_window(struct work_meter *meter) {
    meter->reads_steadily = work_reads_steadily(work_between(meter->window_began, meter->latest));
    cpu_counters_close(&meter->counters);
}
