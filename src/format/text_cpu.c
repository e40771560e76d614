// The text report's table of sampled CPU time by function.
#include <inttypes.h>

#include "base/counter.h"
#include "format/places.h"
#include "format/text.h"
#include "model/causes.h"
#include "model/lookup.h"
#include "model/profile.h"

enum {
    IN_REPORT = 20,
    IN_SUMMARY = 10,
    ALWAYS_SHOWN = 5,
    MOST_CALLERS = 10,
    LEAST_CALLER_PERCENT = 5
};

#define LEAST_PERCENT 0.5 // Less is shown only with --top, or among the first few.

struct sampled_function {
    const struct ebprof_frame *frame;
    uint64_t self_ns, total_ns;
    const struct ebprof_sample *counted; // The last, so that recursion counts once.
};

struct tally {
    struct lookup places;
    LIST(struct sampled_function) functions;
    uint64_t cpu_ns, queue_ns;
};

static bool add_frame(struct tally *tally, const struct ebprof_sample *sample,
                      const struct ebprof_frame *frame, bool innermost) {
    lookup_key_text(&tally->places, frame->function);
    lookup_key_text(&tally->places, object_name(frame->object));
    size_t count = tally->functions.count, place = lookup_place(&tally->places, count);
    if (place > count || (place == count &&
                          !list_push(&tally->functions, (struct sampled_function){.frame = frame})))
        return false;
    struct sampled_function *function = &tally->functions.items[place];
    counter_add(&function->self_ns, innermost ? sample->ns : 0);
    counter_add(&function->total_ns, function->counted == sample ? 0 : sample->ns);
    function->counted = sample;
    return true;
}

static bool add_sample(struct tally *tally, const struct ebprof_sample *sample) {
    static const struct ebprof_frame none = {.function = (char *)"(no stack)"};
    if (sample->cause == EBPROF_CAUSE_CPU_QUEUE)
        counter_add(&tally->queue_ns, sample->ns);
    if (sample->cause != EBPROF_CAUSE_CPU)
        return true;
    counter_add(&tally->cpu_ns, sample->ns);
    bool ok = sample->stack.frames.count > 0 || add_frame(tally, sample, &none, true);
    for (size_t i = 0, depth = stack_depth_after_start(&sample->stack); ok && i < depth; i++)
        ok = add_frame(tally, sample, sample->stack.frames.items[i], i == 0);
    return ok;
}

static int compare_totals(const void *left, const void *right) {
    const struct sampled_function *a = left, *b = right;
    return ORDER_OF(b->total_ns, a->total_ns)
               ?: name_compare(a->frame->function, b->frame->function)
               ?: name_compare(a->frame->object, b->frame->object);
}

static int compare_selves(const void *left, const void *right) {
    const struct sampled_function *a = left, *b = right;
    return ORDER_OF(b->self_ns, a->self_ns) ?: compare_totals(a, b);
}

static void add_row(struct table *table, const struct sampled_function *function, double cpu_ns) {
    const struct ebprof_frame *frame = function->frame;
    table_cell(table, "self", in_time((double)function->self_ns).text);
    table_cell(table, "share", in_percent(percent_of((double)function->self_ns, cpu_ns)).text);
    table_cell(table, "total", in_time((double)function->total_ns).text);
    table_cell(table, "share", in_percent(percent_of((double)function->total_ns, cpu_ns)).text);
    const char *object = object_name(frame->object);
    table_name(table, 0, frame->function,
               *object ? output_format(table->output, *object == '[' ? " %s" : " [%s]", object)
                       : NULL);
}

// Of the functions that are left, the program's that hold the most. Returns how many of the others
// have time of their own.
static size_t add_callers(struct table *table, struct sampled_function *left, size_t count,
                          double cpu_ns) {
    size_t shown = 0, rest = 0;
    qsort(left, count, sizeof *left, compare_totals);
    for (size_t i = 0; i < count; i++) {
        if (shown < MOST_CALLERS && !frame_is_kernel(left[i].frame) &&
            percent_of((double)left[i].total_ns, cpu_ns) >= LEAST_CALLER_PERCENT) {
            add_row(table, &left[i], cpu_ns);
            shown++;
        } else {
            rest += left[i].self_ns > 0;
        }
    }
    return rest;
}

// Those with the most time of their own come first.
static void write_table(struct output *output, struct tally *tally) {
    struct table table = {.output = output};
    struct sampled_function *functions = tally->functions.items;
    size_t count = tally->functions.count, limit = text_limit(output, IN_REPORT, IN_SUMMARY);
    size_t shown = 0;
    double cpu_ns = (double)tally->cpu_ns;
    list_sort(&tally->functions, compare_selves);
    for (; shown < count && shown < limit && functions[shown].self_ns > 0; shown++) {
        if (!text_wants_all(output) && shown >= ALWAYS_SHOWN &&
            percent_of((double)functions[shown].self_ns, cpu_ns) < LEAST_PERCENT)
            break;
        add_row(&table, &functions[shown], cpu_ns);
    }
    if (!output->profile->interval && shown < count)
        text_note_rest(&table, add_callers(&table, functions + shown, count - shown, cpu_ns),
                       "functions");
    table_end(&table, "function");
}

void text_write_cpu(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    struct tally tally = {0};
    list_each (sample, &profile->samples)
        output->failed |= !add_sample(&tally, *sample);
    output->failed |= !lookup_end(&tally.places);
    const char *scope = profile_has_causes(profile) && !profile_has_outside_samples(profile)
                            ? " in probed calls"
                            : "";
    if (tally.cpu_ns == 0)
        text_title(output, "No sample found a thread running%s.", scope);
    else
        text_title(output, "CPU time%s: %s, or %s of one CPU, sampled at %" PRIu32 " Hz%s:", scope,
                   in_time((double)tally.cpu_ns).text,
                   in_percent(percent_of((double)tally.cpu_ns, (double)profile->duration_ns)).text,
                   profile->sample_hz,
                   tally.queue_ns > tally.cpu_ns / 10
                       ? output_format(output, "; %s more waiting for a CPU",
                                       in_time((double)tally.queue_ns).text)
                       : "");
    write_table(output, &tally);
    list_free(&tally.functions);
}
