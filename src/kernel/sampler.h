// Samples threads' user stacks by the kernel's software clock, which needs no hardware counters.
// The programs must have been loaded with `settings.sampled_stacks`.
#ifndef EBPROF_KERNEL_SAMPLER_H
#define EBPROF_KERNEL_SAMPLER_H

#include "bpf/wire/sampling.h"
#include "kernel/programs.h"

// CPU time between samples; out of step with a program's own timers.
enum { SAMPLER_PERIOD_NS = 1003000 };

// Its perf events. Starts as zeros.
struct sampler {
    int *items;
    size_t count;
};

// Threads that these start are sampled too. Close the sampler also after a failure.
int sampler_open(struct sampler *sampler, const struct programs *programs, const int *threads,
                 size_t thread_count, struct ebprof_error *error);

struct cpu_clocks {
    uint32_t period_ns;
    bool by_cpu;           // One for each CPU, whatever the threads.
    bool follows_children; // Processes that the threads start are sampled too.
};

// The same for the samples of `settings.causes`, which cause_maps.h controls.
int sampler_open_for_causes(struct sampler *sampler, const struct programs *programs,
                            struct cpu_clocks clocks, const int *threads, size_t thread_count,
                            struct ebprof_error *error);

void sampler_close(struct sampler *sampler);

// Samples are counted, in MAP_SAMPLES, only while this is on.
void sampler_switch(struct programs *programs, bool on);

// How many found no room.
uint64_t sampler_losses(const struct programs *programs);

#endif
