#include "session/run_clock.h"

#include "base/clock.h"
#include "base/counter.h"
#include "kernel/control.h"

struct run_clock {
    struct targets *targets;
    bool counting, running;
    uint64_t origin_ns, origin_unix_ns;
    uint64_t profiled_ns, cpu_ns; // Up to the moment below.
    uint64_t settled_at, targets_cpu_ns;
    uint64_t skipped_ns;
};

struct run_clock *run_clock_new(struct targets *targets) {
    struct run_clock *clock = calloc(1, sizeof *clock);
    if (clock)
        clock->targets = targets;
    return clock;
}

uint64_t run_clock_profiled_ns(const struct run_clock *clock) {
    return clock->profiled_ns +
           (clock->counting && clock->running ? clock_now_ns() - clock->settled_at : 0);
}

static void settle(struct run_clock *clock) {
    uint64_t targets_ns = targets_cpu_ns(clock->targets), now = clock_now_ns();
    if (clock->counting && clock->running) {
        clock->cpu_ns += targets_ns - clock->targets_cpu_ns;
        clock->profiled_ns += now - clock->settled_at;
        clock->skipped_ns = counter_rise(clock->profiled_ns, run_clock_at(clock, now));
    }
    clock->targets_cpu_ns = targets_ns;
    clock->settled_at = now;
}

uint64_t run_clock_cpu_ns(struct run_clock *clock) {
    settle(clock);
    return clock->cpu_ns;
}

uint64_t run_clock_skipped_ns(struct run_clock *clock) {
    settle(clock);
    return clock->skipped_ns;
}

// No call may be counted outside the time profiled.
void run_clock_count(struct run_clock *clock, struct programs *programs, bool on) {
    if (!on)
        control_set_counting(programs, false);
    settle(clock);
    clock->counting = on;
    control_set_counting(programs, on);
}

bool run_clock_is_counting(const struct run_clock *clock) {
    return clock->counting;
}

void run_clock_run(struct run_clock *clock, bool on) {
    if (on != clock->running)
        settle(clock);
    clock->running = on;
}

void run_clock_reset(struct run_clock *clock) {
    settle(clock);
    clock->profiled_ns = clock->cpu_ns = clock->skipped_ns = 0;
    clock->origin_ns = clock->settled_at;
    clock->origin_unix_ns = clock_read_ns(CLOCK_REALTIME);
}

uint64_t run_clock_at(const struct run_clock *clock, uint64_t monotonic_ns) {
    return clock->origin_ns ? counter_rise(clock->origin_ns, monotonic_ns) : 0;
}

uint64_t run_clock_now(const struct run_clock *clock) {
    return run_clock_at(clock, clock_now_ns());
}

uint64_t run_clock_origin_unix_ns(const struct run_clock *clock) {
    return clock->origin_unix_ns;
}
