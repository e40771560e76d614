#include "api/work_meter.h"

#include "api/targets.h"

enum { MAX_METERED_TARGETS = 16, MAX_COUNTED_THREADS = 64 };

static bool is_metered(const struct ebprof *profiler) {
    return options_of(profiler)->budget_percent > 0 &&
           HASH_COUNT(profiler->targets) <= MAX_METERED_TARGETS;
}

void work_meter_read(struct work_meter *meter, const struct ebprof *profiler, double cost_ns) {
    double clock_ns = (double)profiler->cpu_ns;
    if (meter->counters.count)
        meter->clock_error_ns =
            meter->counters_origin_ns + (double)cpu_counters_read(&meter->counters) - clock_ns;
    meter->latest = (struct work){.cpu_ns = clock_ns + meter->clock_error_ns - cost_ns,
                                  .wall_ns = (double)profiled_ns(profiler),
                                  .cost_ns = cost_ns,
                                  .cpu_is_exact = meter->counters.count > 0};
    if (!is_metered(profiler))
        return;
    each_target (target, profiler) {
        if (!target->exited)
            process_read_io(target->pid, &target->io);
        meter->latest.io_bytes += (double)target->io.bytes;
        meter->latest.io_calls += (double)target->io.calls;
    }
}

void work_meter_begin_window(struct work_meter *meter, const struct ebprof *profiler) {
    meter->window_began = meter->latest;
    meter->counters_origin_ns = (double)profiler->cpu_ns + meter->clock_error_ns;
    if (meter->reads_steadily || !is_metered(profiler))
        return;
    struct pids threads = {0};
    bool whole = true;
    each_target (target, profiler)
        if (!target->exited && target->analysis)
            whole = whole && scan_threads(target->pid, &threads) == 0;
    if (whole && threads.count <= MAX_COUNTED_THREADS)
        cpu_counters_open(&meter->counters, threads.items, threads.count);
    list_free(&threads);
}

void work_meter_end_window(struct work_meter *meter) {
    meter->reads_steadily = work_reads_steadily(work_between(meter->window_began, meter->latest));
    cpu_counters_close(&meter->counters);
}
