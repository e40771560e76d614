// When a run counts, and for how long it has. Only this turns the programs' counting on and off.
#ifndef EBPROF_SESSION_RUN_CLOCK_H
#define EBPROF_SESSION_RUN_CLOCK_H

#include "session/targets.h"

struct programs;
struct run_clock;

// It begins neither counting nor running. NULL when out of memory; free it with free().
struct run_clock *run_clock_new(struct targets *targets);

void run_clock_count(struct run_clock *clock, struct programs *programs, bool on);
bool run_clock_is_counting(const struct run_clock *clock);

// Time is profiled only while the clock both counts and runs. It stands while the targets wait for
// ebprof.
void run_clock_run(struct run_clock *clock, bool on);

// Makes this moment the origin, with no time profiled.
void run_clock_reset(struct run_clock *clock);

// A profile's `at_ns` for a reading of the monotonic clock; 0 before the first reset.
uint64_t run_clock_at(const struct run_clock *clock, uint64_t monotonic_ns);
uint64_t run_clock_now(const struct run_clock *clock);
uint64_t run_clock_origin_unix_ns(const struct run_clock *clock);

// The time profiled, and the targets' CPU time within it.
uint64_t run_clock_profiled_ns(const struct run_clock *clock);
uint64_t run_clock_cpu_ns(struct run_clock *clock);

// The time that was not profiled, up to the last moment that was.
uint64_t run_clock_skipped_ns(struct run_clock *clock);

#endif
