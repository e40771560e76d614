// Prometheus metrics, with a bounded number of series.
//
// Each counter names the rows that are largest by that very counter, and sums the rest as "other".
// So no counter ever falls, "other" included, although nothing is remembered between scrapes.
#include <string.h>

#include "base/counter.h"
#include "format/prometheus_parts.h"
#include "format/series.h"
#include "model/causes.h"
#include "model/histogram.h"
#include "model/items.h"
#include "model/lookup.h"
#include "model/profile.h"

enum { MOST_ALLOCATORS = 16, MOST_LOSSES = 64, MOST_WITH_CAUSES = 20 };

// One kind of row, and the most that get series of their own.
struct kind {
    const char *prefix, *label;
    size_t most_named, most_histograms;
};

static const struct kind functions = {"ebprof_function", "function", 100, 24};
static const struct kind groups = {"ebprof_group", "group", 20, 4};
static const struct kind spans = {"ebprof_span", "span", 20, 4};
static const struct kind categories = {"ebprof_category", "function", 100, 0};

// A number in a row or in the heap's totals. Some appear only with the option that feeds them.
struct stat_metric {
    const char *name, *type, *help;
    size_t offset;
    enum { ALWAYS, WITH_SLOW, WITH_THROTTLING, WITH_MISSES, WITH_INLINED } when;
    bool is_time;
};

#define IN_ROW(member) .offset = offsetof(struct ebprof_row, member)

static const struct stat_metric row_metrics[] = {
    {"_calls_total", "counter", "Calls seen from entry to return.", IN_ROW(times.count)},
    {"_time_seconds_total", "counter", "Time inside, callees included.", IN_ROW(total_ns),
     .is_time = true},
    {"_self_seconds_total", "counter", "Time inside, less other probed functions.", IN_ROW(self_ns),
     .is_time = true},
    {"_slow_calls_total", "counter", "Calls longer than --slow.", IN_ROW(slow_calls), WITH_SLOW},
    {"_untimed_calls_total", "counter", "Calls whose return could not be watched.", IN_ROW(untimed),
     WITH_MISSES},
    {"_unfinished_calls", "gauge", "Calls not seen to return, or still running.",
     IN_ROW(unfinished), WITH_MISSES},
    {"_estimated_calls", "gauge", "Calls, with an estimate of those that --budget missed.",
     IN_ROW(estimated_calls), WITH_THROTTLING},
    {"_sampled_seconds_total", "counter", "An estimate of the time in an inlined function.",
     IN_ROW(sampled_ns), WITH_INLINED, .is_time = true},
};

// The rows that share a set of labels.
struct subject {
    struct ebprof_row sum;
    const char *labels;
    uint64_t weight; // What the subjects are ordered by just now.
};

struct subjects {
    struct output *output;
    const struct kind *kind;
    struct lookup places;
    LIST(struct subject *) list;
};

static void add_subject(struct subjects *subjects, const struct ebprof_row *row,
                        const struct ebprof_row *category) {
    struct output *output = subjects->output;
    const char *labels = series_label(output, subjects->kind->label, row->name);
    if (row->object)
        labels = output_format(output, "%s,%s", labels,
                               series_label(output, "object", object_name(row->object)));
    if (category)
        labels =
            output_format(output, "%s,%s", labels, series_label(output, "key", category->name));
    lookup_key_text(&subjects->places, labels);
    size_t place = lookup_place(&subjects->places, subjects->list.count);
    struct subject *subject =
        place < subjects->list.count ? subjects->list.items[place] : list_push_new(&subjects->list);
    struct ebprof_row own = category ? *category : *row;
    own.categories.count = own.processes.count = 0;
    output->failed |= !subject || !row_add(&subject->sum, &own);
    if (subject)
        subject->labels = labels;
}

static int compare_subjects(const void *left, const void *right) {
    const struct subject *a = pointer_at(left), *b = pointer_at(right);
    return ORDER_OF(b->weight, a->weight) ?: strcmp(a->labels, b->labels);
}

static uint64_t count_at(const void *record, size_t offset) {
    return *(const uint64_t *)((const char *)record + offset);
}

static void order_by(struct subjects *subjects, size_t offset) {
    list_each (subject, &subjects->list)
        (*subject)->weight = count_at(&(*subject)->sum, offset);
    list_sort(&subjects->list, compare_subjects);
}

static bool is_wanted(const struct subjects *subjects, const struct stat_metric *stat) {
    bool throttled = false, inlined = false;
    list_each (subject, &subjects->list) {
        throttled |= (*subject)->sum.throttled;
        inlined |= (*subject)->sum.is_sampled;
    }
    return stat->when == ALWAYS || (stat->when == WITH_INLINED && inlined) ||
           (stat->when == WITH_SLOW && subjects->output->profile->slow_ns > 0) ||
           (stat->when == WITH_THROTTLING && throttled) ||
           (stat->when == WITH_MISSES && subjects->kind == &functions);
}

static struct metric metric_of(const struct subjects *subjects, const struct stat_metric *stat) {
    return (struct metric){subjects->kind->prefix, stat->name, stat->type, stat->help};
}

// `more` is empty, or further labels after a comma.
static void put_series(struct subjects *subjects, const struct stat_metric *stat, size_t most_named,
                       const char *more) {
    struct output *output = subjects->output;
    const struct kind *kind = subjects->kind;
    struct metric metric = metric_of(subjects, stat);
    __typeof__(&in_count) in_unit = stat->is_time ? in_seconds : in_count;
    order_by(subjects, stat->offset);
    uint64_t other = 0;
    for (size_t i = 0; i < subjects->list.count; i++) {
        const struct subject *subject = subjects->list.items[i];
        if (i < most_named)
            series_put(output, &metric, output_format(output, "%s%s", subject->labels, more),
                       in_unit(subject->weight));
        else
            counter_add(&other, subject->weight);
    }
    // No row has this label, so a function that is called "other" stays apart.
    const char *labels =
        output_format(output, "%s=\"other\",remainder=\"true\"%s", kind->label, more);
    if (subjects->list.count > most_named)
        series_put(output, &metric, labels, in_unit(other));
}

static void put_metric(struct subjects *subjects, const struct stat_metric *stat) {
    struct metric metric = metric_of(subjects, stat);
    series_describe(subjects->output, &metric);
    put_series(subjects, stat, subjects->kind->most_named, "");
}

static void put_causes(struct subjects *subjects) {
    struct stat_metric stat = {"_cause_seconds_total", "counter", "Time inside, by cause.",
                               .is_time = true};
    struct metric metric = metric_of(subjects, &stat);
    bool any = false;
    list_each (subject, &subjects->list)
        any |= (*subject)->sum.has_causes;
    if (!any)
        return;
    series_describe(subjects->output, &metric);
    each_cause (cause) {
        stat.offset = offsetof(struct ebprof_row, causes) + cause * sizeof(uint64_t);
        put_series(subjects, &stat, MOST_WITH_CAUSES,
                   short_format(",cause=\"%s\"", cause_name(cause)).text);
    }
}

// A gauge, since values may be negative. The subjects are in order of time.
static void put_values(const struct subjects *subjects) {
    struct metric metric = {subjects->kind->prefix, "_value", "gauge", "The sum of --value."};
    size_t shown = 0;
    list_each (subject, &subjects->list) {
        if (!(*subject)->sum.has_value || shown == subjects->kind->most_named)
            continue;
        if (shown++ == 0)
            series_describe(subjects->output, &metric);
        series_put(subjects->output, &metric, (*subject)->labels,
                   short_format("%.17g", (*subject)->sum.value_sum));
    }
}

// Only for the rows that are named, since it does not add up.
static void put_uncertainties(const struct subjects *subjects) {
    struct metric metric = {subjects->kind->prefix, "_uncertainty_seconds", "gauge",
                            "How far probes may have moved the median time per call."};
    series_describe(subjects->output, &metric);
    for (size_t i = 0; i < counter_min(subjects->list.count, subjects->kind->most_named); i++)
        series_put(subjects->output, &metric, subjects->list.items[i]->labels,
                   in_seconds(row_uncertainty_ns(&subjects->list.items[i]->sum)));
}

static void put_histograms(const struct subjects *subjects) {
    const struct kind *kind = subjects->kind;
    struct metric metric = {kind->prefix, "_duration_seconds", "histogram", "Time per call."};
    size_t shown = counter_min(subjects->list.count, kind->most_histograms);
    if (shown > 0)
        series_describe(subjects->output, &metric);
    for (size_t i = 0; i < shown; i++)
        series_histogram(subjects->output, &metric, subjects->list.items[i]->labels,
                         &subjects->list.items[i]->sum.times);
}

static void put_subjects(struct subjects *subjects) {
    subjects->output->failed |= !lookup_end(&subjects->places);
    if (subjects->list.count > 0 && !subjects->output->failed) {
        for (size_t i = 0; i < COUNT_OF(row_metrics); i++)
            if (is_wanted(subjects, &row_metrics[i]))
                put_metric(subjects, &row_metrics[i]);
        put_causes(subjects);
        order_by(subjects, offsetof(struct ebprof_row, total_ns));
        put_values(subjects);
        put_uncertainties(subjects);
        put_histograms(subjects);
    }
    list_each (subject, &subjects->list)
        histogram_clear(&(*subject)->sum.times);
    items_free(&subjects->list, free);
}

static void put_rows(struct output *output, const struct kind *kind, struct ebprof_row *const *rows,
                     size_t count, struct subjects *parts) {
    struct subjects subjects = {.output = output, .kind = kind};
    for (size_t i = 0; i < count; i++) {
        add_subject(&subjects, rows[i], NULL);
        list_each (category, &rows[i]->categories)
            add_subject(parts, rows[i], *category);
    }
    put_subjects(&subjects);
}

#define IN_TOTALS(member) .offset = offsetof(struct ebprof_heap_totals, member)

static const struct stat_metric heap_metrics[] = {
    {"_allocations_total", "counter", "Blocks allocated.", IN_TOTALS(allocations)},
    {"_frees_total", "counter", "Blocks freed.", IN_TOTALS(frees)},
    {"_allocated_bytes_total", "counter", "Bytes asked for.", IN_TOTALS(allocated_bytes)},
    {"_unknown_frees_total", "counter", "Frees of unseen blocks.", IN_TOTALS(unknown_frees)},
    {"_failed_total", "counter", "Allocations that failed.", IN_TOTALS(failed)},
    {"_live_bytes", "gauge", "Bytes allocated and not freed.", IN_TOTALS(live_bytes)},
    {"_live_blocks", "gauge", "Blocks allocated and not freed.", IN_TOTALS(live_blocks)},
    {"_peak_bytes", "gauge", "The most bytes live at once.", IN_TOTALS(peak_bytes)},
};

static void put_heap(struct output *output, const struct ebprof_heap *heap) {
    for (const struct stat_metric *f = heap_metrics; f < heap_metrics + COUNT_OF(heap_metrics);
         f++) {
        struct metric metric = {"ebprof_heap", f->name, f->type, f->help};
        series_describe(output, &metric);
        series_put(output, &metric, NULL, in_count(count_at(&heap->totals, f->offset)));
        metric.prefix = "ebprof_allocator";
        if (heap->allocators.count > 0)
            series_describe(output, &metric);
        for (size_t i = 0; i < heap->allocators.count && i < MOST_ALLOCATORS; i++) {
            const struct ebprof_allocator *allocator = heap->allocators.items[i];
            series_put(output, &metric, series_label(output, "allocator", allocator->name),
                       in_count(count_at(&allocator->totals, f->offset)));
        }
    }
    prometheus_put_heap_parts(output, heap);
}

static void put_run(struct output *output) {
    static const struct metric profiled = {"ebprof", "_profiled_seconds_total", "counter",
                                           "Time profiled, less pauses."},
                               cost = {"ebprof", "_probe_cost_seconds_total", "counter",
                                       "What probes cost the targets."},
                               lost = {"ebprof", "_lost_total", "counter",
                                       "What was not measured, by reason."};
    const struct ebprof_profile *profile = output->profile;
    series_describe(output, &profiled);
    series_put(output, &profiled, NULL, in_seconds(profile->duration_ns));
    series_describe(output, &cost);
    series_put(output, &cost, NULL, in_seconds(profile->probe_cost_ns));
    if (profile->lost.count > 0)
        series_describe(output, &lost);
    for (size_t i = 0; i < profile->lost.count && i < MOST_LOSSES; i++)
        series_put(output, &lost, series_label(output, "reason", profile->lost.items[i]->reason),
                   in_count(profile->lost.items[i]->count));
}

static void put_samples(struct output *output) {
    static const struct metric sampled = {"ebprof", "_sampled_seconds_total", "counter",
                                          "Time in the sampled stacks, by cause."};
    uint64_t causes[EBPROF_CAUSES];
    profile_sampled_causes(output->profile, causes);
    series_describe(output, &sampled);
    each_cause (cause)
        series_put(output, &sampled, series_label(output, "cause", cause_name(cause)),
                   in_seconds(causes[cause]));
}

void prometheus_write(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    struct subjects parts = {.output = output, .kind = &categories};
    put_run(output);
    if (profile->has_samples)
        put_samples(output);
    put_rows(output, &functions, profile->functions.items, profile->functions.count, &parts);
    put_rows(output, &groups, profile->groups.items, profile->groups.count, &parts);
    put_rows(output, &spans, profile->spans.items, profile->spans.count, &parts);
    put_subjects(&parts);
    if (profile->heap)
        put_heap(output, profile->heap);
}
