// Samples have no times of their own, so a trace shows them as a flame graph for each cause, on the
// tracks of a made-up process.
#include <limits.h>

#include "base/counter.h"
#include "format/trace.h"
#include "model/causes.h"
#include "model/profile.h"

enum { SAMPLES_PID = INT_MAX, MOST_DEPTH = 500 };

// NULL past the innermost frame.
static const char *name_at(const struct ebprof_sample *sample, size_t depth) {
    size_t count = sample->stack.frames.count;
    if (count == 0 && depth == 0)
        return "[no stack]";
    return depth < count && depth < MOST_DEPTH
               ? sample->stack.frames.items[count - 1 - depth]->function
               : NULL;
}

static int compare_outermost_first(const void *left, const void *right) {
    const struct ebprof_sample *a = pointer_at(left), *b = pointer_at(right);
    for (size_t depth = 0;; depth++) {
        const char *first = name_at(a, depth), *second = name_at(b, depth);
        int order = first && second ? strcmp(first, second) : ORDER_OF(!first, !second);
        if (order || !first)
            return order;
    }
}

// The samples are in order, and agree in their frames above `depth`.
static void put_level(struct trace *trace, const struct ebprof_sample *const *samples, size_t count,
                      size_t depth, uint64_t at_ns) {
    for (size_t first = 0, end = 0; first < count && name_at(samples[first], depth); first = end) {
        const char *name = name_at(samples[first], depth);
        uint64_t ns = 0;
        while (end < count && name_at(samples[end], depth) &&
               strcmp(name_at(samples[end], depth), name) == 0)
            counter_add(&ns, samples[end++]->ns);
        trace_put_stretch(trace, name, SAMPLES_PID, samples[first]->cause + 1, at_ns, ns);
        put_level(trace, samples + first, end - first, depth + 1, at_ns);
        counter_add(&at_ns, ns);
    }
}

// The waits of idle threads would stretch the trace far past the run's end.
void trace_put_samples(struct trace *trace) {
    const struct ebprof_profile *profile = trace->output->profile;
    if (profile->samples.count > 0)
        trace_put_name(trace, "process_name", SAMPLES_PID, SAMPLES_PID,
                       "time by cause and stack (not in order of time)");
    each_cause (cause) {
        LIST(const struct ebprof_sample *) samples = {0};
        list_each (sample, &profile->samples)
            if ((*sample)->cause == cause && !sample_is_wait_outside(*sample))
                trace->output->failed |= !list_push(&samples, *sample);
        list_sort(&samples, compare_outermost_first);
        if (samples.count > 0)
            trace_put_name(trace, "thread_name", SAMPLES_PID, cause + 1, cause_name(cause));
        put_level(trace, samples.items, samples.count, 0, 0);
        list_free(&samples);
    }
}
