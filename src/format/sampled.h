// Sampled CPU time, summed by function.
#ifndef EBPROF_FORMAT_SAMPLED_H
#define EBPROF_FORMAT_SAMPLED_H

#include "format/output.h"

struct sampled_function {
    const struct ebprof_frame *frame;
    uint64_t self_ns, total_ns;
    const struct ebprof_sample *counted; // The last, so that recursion counts once.
};

struct sampled {
    LIST(struct sampled_function) functions; // Most time of their own first; free it afterwards.
    uint64_t cpu_ns, kernel_ns, queue_ns;
};

struct sampled sampled_by_function(struct output *output);

// Each sample counts for the innermost Python function of the program's own, if it has one.
struct sampled sampled_by_own_python(struct output *output);

// For qsort: most time with callees first.
int sampled_compare_totals(const void *left, const void *right);

#endif
