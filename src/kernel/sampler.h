// Samples threads' user stacks by the kernel's software clock, which needs no hardware counters.
// The programs must have been loaded with `settings.causes`; cause_maps.h controls them.
#ifndef EBPROF_KERNEL_SAMPLER_H
#define EBPROF_KERNEL_SAMPLER_H

#include "kernel/programs.h"

// Its perf events. Starts as zeros.
struct sampler {
    int *items;
    size_t count;
};

struct cpu_clocks {
    uint32_t period_ns;
    bool by_cpu;           // One for each CPU, whatever the threads.
    bool follows_children; // Processes that the threads start are sampled too.
};

// Threads that these start are sampled too. Close the sampler also after a failure.
int sampler_open(struct sampler *sampler, const struct programs *programs, struct cpu_clocks clocks,
                 const int *threads, size_t thread_count, struct ebprof_error *error);

void sampler_close(struct sampler *sampler);

#endif
