// A profile as weighted stacks, which is how pprof and flame graphs see one.
#ifndef EBPROF_FORMAT_STACKS_H
#define EBPROF_FORMAT_STACKS_H

#include "format/output.h"

struct sample {
    LIST(struct ebprof_frame) frames; // Innermost first; the strings are the profile's.
    uint64_t calls, self_ns;
    const struct ebprof_heap_site *site; // NULL in a sample of time.
    const struct ebprof_sample *sampled; // NULL unless it is one of the profile's samples.
};

typedef void sample_fn(const struct sample *sample, void *context);

// Each path of the call tree; without a tree, each function by itself.
void each_time_sample(struct output *output, sample_fn *take, void *context);

// Each of the profile's samples.
void each_cause_sample(struct output *output, sample_fn *take, void *context);

// Each site. A pool or mmap gets its name as the outermost frame, which keeps it apart. A
// label is the frame inside that.
void each_heap_sample(struct output *output, sample_fn *take, void *context);

#endif
