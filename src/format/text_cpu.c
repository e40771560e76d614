// The text report's table of sampled CPU time by function.
#include <inttypes.h>

#include "base/counter.h"
#include "format/interpreted.h"
#include "format/sampled.h"
#include "format/text.h"
#include "model/causes.h"
#include "model/profile.h"

enum {
    IN_REPORT = 20,
    IN_SUMMARY = 10,
    ALWAYS_SHOWN = 5,
    MOST_CALLERS = 10,
    LEAST_CALLER_PERCENT = 5
};

#define LEAST_PERCENT 0.5 // Less is shown only with --top, or among the first few.

// An event loop or a framework holds all the time, many frames deep, and would crowd out the rest.
static int compare_callers(const void *left, const void *right) {
    const struct sampled_function *a = left, *b = right;
    return frame_is_python_library(a->frame) - frame_is_python_library(b->frame)
               ?: sampled_compare_totals(a, b);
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
    qsort(left, count, sizeof *left, compare_callers);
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
static void write_table(struct output *output, struct sampled *tally) {
    struct table table = {.output = output};
    struct sampled_function *functions = tally->functions.items;
    size_t count = tally->functions.count, limit = text_limit(output, IN_REPORT, IN_SUMMARY);
    size_t shown = 0;
    double cpu_ns = (double)tally->cpu_ns;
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
    struct sampled tally = sampled_by_function(output);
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
