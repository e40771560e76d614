#include "format/sampled.h"

#include <string.h>

#include "base/counter.h"
#include "format/interpreted.h"
#include "format/places.h"
#include "model/causes.h"
#include "model/profile.h"

static bool add_frame(struct sampled *tally, struct lookup *places,
                      const struct ebprof_sample *sample, const struct ebprof_frame *frame,
                      bool innermost) {
    lookup_key_text(places, frame->function);
    // Each container has a path of its own for a library, but each package has its own views.py.
    lookup_key_text(places, frame_is_python(frame) ? frame->object : object_name(frame->object));
    size_t count = tally->functions.count, place = lookup_place(places, count);
    if (place > count || (place == count &&
                          !list_push(&tally->functions, (struct sampled_function){.frame = frame})))
        return false;
    struct sampled_function *function = &tally->functions.items[place];
    counter_add(&function->self_ns, innermost ? sample->ns : 0);
    counter_add(&function->total_ns, function->counted == sample ? 0 : sample->ns);
    function->counted = sample;
    return true;
}

static bool add_sample(struct sampled *tally, struct lookup *places,
                       const struct ebprof_sample *sample) {
    static const struct ebprof_frame none = {.function = (char *)"(no stack)"};
    if (sample->cause == EBPROF_CAUSE_CPU_QUEUE)
        counter_add(&tally->queue_ns, sample->ns);
    if (sample->cause != EBPROF_CAUSE_CPU)
        return true;
    counter_add(&tally->cpu_ns, sample->ns);
    if (sample->stack.frames.count > 0 && frame_is_kernel(sample->stack.frames.items[0]))
        counter_add(&tally->kernel_ns, sample->ns);
    bool ok = sample->stack.frames.count > 0 || add_frame(tally, places, sample, &none, true);
    for (size_t i = 0, depth = stack_depth_after_start(&sample->stack); ok && i < depth; i++)
        ok = add_frame(tally, places, sample, sample->stack.frames.items[i], i == 0);
    return ok;
}

int sampled_compare_totals(const void *left, const void *right) {
    const struct sampled_function *a = left, *b = right;
    return ORDER_OF(b->total_ns, a->total_ns)
               ?: name_compare(a->frame->function, b->frame->function)
               ?: name_compare(a->frame->object, b->frame->object);
}

static int compare_selves(const void *left, const void *right) {
    const struct sampled_function *a = left, *b = right;
    return ORDER_OF(b->self_ns, a->self_ns) ?: sampled_compare_totals(a, b);
}

static bool add_own_python(struct sampled *tally, struct lookup *places,
                           const struct ebprof_sample *sample) {
    const struct ebprof_frame *frame =
        sample->cause == EBPROF_CAUSE_CPU ? stack_own_python_frame(&sample->stack) : NULL;
    // A module's own code, such as a server's launcher, never returns.
    if (!frame || strcmp(frame->function, "<module>") == 0)
        return true;
    counter_add(&tally->cpu_ns, sample->ns);
    return add_frame(tally, places, sample, frame, true);
}

static struct sampled sum_samples(struct output *output,
                                  bool (*add)(struct sampled *, struct lookup *,
                                              const struct ebprof_sample *)) {
    struct sampled tally = {0};
    struct lookup places = {0};
    list_each (sample, &output->profile->samples)
        output->failed |= !add(&tally, &places, *sample);
    output->failed |= !lookup_end(&places);
    list_sort(&tally.functions, compare_selves);
    return tally;
}

struct sampled sampled_by_function(struct output *output) {
    return sum_samples(output, add_sample);
}

struct sampled sampled_by_own_python(struct output *output) {
    return sum_samples(output, add_own_python);
}
