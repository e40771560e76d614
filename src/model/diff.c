// A quantile has shifted when its confidence intervals in the two runs lie apart by a margin that
// matters. The intervals come from order statistics, and so assume nothing of the distribution. The
// margin is there because, with millions of calls, any two runs differ beyond doubt.
#include "model/diff.h"
#include "model/causes.h"

#include "base/counter.h"
#include "base/error.h"
#include "model/combine.h"
#include "model/histogram.h"
#include "model/profile.h"
#include "model/record.h"

#define STANDARD_ERRORS 2.33 // 99% on each side.
#define LEAST_PERCENT 2.0    // Each quantile is known to within 1%.
#define USUAL_PERCENT 5.0
#define CAUSE_PERCENT 20.0 // Of the mean call.

enum { LEAST_BYTES = 1024, LEAST_BLOCKS = 10 };

// A tail moves with the machine's load, so it must move further to count.
static const struct quantile_test {
    double fraction, least_percent, least_ns, resolutions;
    uint64_t least_calls;
} quantile_tests[SHIFT_COUNT] = {
    [SHIFT_MEDIAN] = {0.5, 0, 2, 1, 5},
    [SHIFT_P90] = {0.9, 50, 500, 2, 50},
    [SHIFT_P99] = {0.99, 100, 2000, 4, 500},
};

struct range {
    double low, high;
};

// Each category of a row is another chance of a false alarm, so with more of them each needs more
// evidence: wider intervals, and more calls, since few can lie wholly apart by luck.
static double log_of_chances(const struct row_change *change) {
    return change->parent ? log((double)change->parent->categories.count) : 0;
}

static struct range confidence_in(const struct ebprof_histogram *times, double fraction,
                                  double standard_errors) {
    double count = (double)times->count, rank = fraction * count;
    double spread = standard_errors * sqrt(rank * (1 - fraction));
    double low = fmax(floor(rank - spread), 1), high = ceil(rank + spread) + 1;
    return (struct range){
        (double)histogram_at_rank(times, (uint64_t)low),
        (double)histogram_at_rank(times, high >= count ? times->count : (uint64_t)high),
    };
}

static double least_percent(const struct ebprof_diff_options *options) {
    return options->has_limit ? fmin(fmax(options->limit_percent, LEAST_PERCENT), USUAL_PERCENT)
                              : USUAL_PERCENT;
}

static struct shift shift_between(double before, double after) {
    return (struct shift){
        .before = before,
        .after = after,
        .percent = before == 0 && after > 0 ? INFINITY : percent_of(after - before, before),
        .verdict = VERDICT_SAME,
    };
}

static bool differ_by(double a, double b, double percent, double amount) {
    return fabs(a - b) >= amount && fabs(a - b) * 100 >= fmin(a, b) * percent;
}

static void confirm(struct shift *shift, const struct ebprof_diff_options *options) {
    shift->verdict = shift->after > shift->before ? VERDICT_WORSE : VERDICT_BETTER;
    shift->regression = options->has_limit && shift->percent > options->limit_percent;
}

// A row's own probes err alike in both runs. The cost of many beneath it does not.
static double explained_by_probes(const struct row_change *change) {
    return fmax(row_is_disturbed(change->before) ? (double)change->before->uncertainty_ns : 0,
                row_is_disturbed(change->after) ? (double)change->after->uncertainty_ns : 0);
}

static struct shift test_quantile(const struct row_change *change, const struct quantile_test *test,
                                  const struct ebprof_diff_options *options) {
    const struct ebprof_histogram *before = &change->before->times, *after = &change->after->times;
    struct shift shift = shift_between((double)histogram_quantile(before, test->fraction),
                                       (double)histogram_quantile(after, test->fraction));
    uint64_t resolution_ns =
        counter_max(change->before->resolution_ns, change->after->resolution_ns);
    double least_ns = fmax(test->least_ns, test->resolutions * (double)resolution_ns);
    if (!differ_by(shift.before, shift.after, least_percent(options), least_ns))
        return shift;
    double chances = log_of_chances(change);
    if (counter_min(before->count, after->count) < test->least_calls + (uint64_t)chances ||
        fabs(shift.after - shift.before) < explained_by_probes(change)) {
        shift.verdict = VERDICT_UNSURE;
        return shift;
    }
    double standard_errors = sqrt(STANDARD_ERRORS * STANDARD_ERRORS + 2 * chances);
    struct range old = confidence_in(before, test->fraction, standard_errors);
    struct range new = confidence_in(after, test->fraction, standard_errors);
    bool rose = shift.after > shift.before;
    double lower = rose ? old.high : new.high, upper = rose ? new.low : old.low;
    if (upper > lower && differ_by(lower, upper, test->least_percent, 0))
        confirm(&shift, options);
    return shift;
}

static uint64_t calls_of(const struct ebprof_row *row) {
    return row ? row->times.count : 0;
}

static void compare_row(struct row_change *change, const struct ebprof_diff_options *options) {
    uint64_t before = calls_of(change->before), after = calls_of(change->after);
    change->verdict = !change->before    ? VERDICT_NEW
                      : !change->after   ? VERDICT_GONE
                      : !before && after ? VERDICT_NEW
                      : before && !after ? VERDICT_GONE
                                         : VERDICT_SAME;
    if (before == 0 || after == 0)
        return;
    for (size_t i = 0; i < SHIFT_COUNT; i++) {
        const struct shift *shift = &change->shifts[i];
        change->shifts[i] = test_quantile(change, &quantile_tests[i], options);
        // Too few calls for a tail is usual, and says nothing about the row.
        if (shift->verdict == VERDICT_UNSURE && i != SHIFT_MEDIAN)
            continue;
        if (shift->verdict < change->verdict || shift->regression > change->regression) {
            change->verdict = shift->verdict;
            change->regression = shift->regression;
            change->deciding = i;
        }
    }
}

// Rare long waits move the mean and no quantile, so a cause can be named without a verdict.
static void compare_causes(struct row_change *change) {
    const struct ebprof_row *before = change->before, *after = change->after;
    if (!row_was_called(before) || !row_was_called(after) || !before->has_causes ||
        !after->has_causes)
        return;
    double most_ns = 0;
    each_cause (cause) {
        double old_ns = (double)before->causes[cause] / (double)before->times.count;
        double new_ns = (double)after->causes[cause] / (double)after->times.count;
        double moved_ns = change->verdict == VERDICT_WORSE    ? new_ns - old_ns
                          : change->verdict == VERDICT_BETTER ? old_ns - new_ns
                                                              : fabs(new_ns - old_ns);
        if (moved_ns > most_ns) {
            most_ns = moved_ns;
            change->cause = cause;
            change->cause_before_ns = old_ns;
            change->cause_after_ns = new_ns;
        }
    }
    change->has_cause = most_ns > 0 && (change->verdict <= VERDICT_BETTER ||
                                        percent_of(most_ns, before->mean_ns) >= CAUSE_PERCENT);
}

// `before` and `after` are the addresses of lists of rows. A category has a `parent`.
static bool match_rows(struct diff *diff, const char *kind, const void *before, const void *after,
                       const struct ebprof_row *parent) {
    struct index index = INDEX(&row_layout, before, KEY_ACROSS_RUNS);
    struct pointers earlier = pointers_at(before), later = pointers_at(after);
    size_t first = diff->rows.count;
    bool ok = true;
    list_each (row, &earlier)
        ok = ok && list_push(&diff->rows,
                             (struct row_change){.kind = kind, .before = *row, .parent = parent});
    for (size_t i = 0; ok && i < later.count; i++) {
        size_t place = index_find(&index, later.items[i]);
        if (place != LOOKUP_NONE)
            diff->rows.items[first + place].after = later.items[i];
        else
            ok = list_push(
                &diff->rows,
                (struct row_change){.kind = kind, .after = later.items[i], .parent = parent});
    }
    return index_end(&index, NULL) && ok;
}

static bool match_profiles(struct diff *diff) {
    const struct ebprof_profile *old = diff->before, *new = diff->after;
    bool ok = match_rows(diff, "function", &old->functions, &new->functions, NULL) &&
              match_rows(diff, "group", &old->groups, &new->groups, NULL) &&
              match_rows(diff, "span", &old->spans, &new->spans, NULL);
    for (size_t i = 0, rows = diff->rows.count; ok && i < rows; i++) {
        const struct ebprof_row *before = diff->rows.items[i].before;
        const struct ebprof_row *after = diff->rows.items[i].after;
        if (before && after && before->categories.count && after->categories.count)
            ok = match_rows(diff, "category", &before->categories, &after->categories, after);
    }
    return ok;
}

// The time that the change costs or saves over the calls of the later run.
static double weight_of(const struct row_change *change) {
    if (change->verdict > VERDICT_BETTER)
        return (double)counter_max(change->before ? change->before->total_ns : 0,
                                   change->after ? change->after->total_ns : 0);
    return fabs(change->after->mean_ns - change->before->mean_ns) * (double)calls_of(change->after);
}

// Categories come and go with their keys, which may be thread IDs or pointers.
static bool is_minor(const struct row_change *change) {
    return change->parent && change->verdict > VERDICT_BETTER;
}

static int compare_changes(const void *left, const void *right) {
    const struct row_change *a = left, *b = right;
    return ORDER_OF(b->regression, a->regression)
               ?: ORDER_OF(is_minor(a), is_minor(b))
               ?: ORDER_OF(a->verdict, b->verdict)
               ?: ORDER_OF(weight_of(b), weight_of(a))
               ?: row_compare(changed_row(a), changed_row(b), EBPROF_COLUMN_NAME)
               ?: name_compare(a->kind, b->kind)
               ?: (a->parent && b->parent ? row_compare(a->parent, b->parent, EBPROF_COLUMN_NAME) : 0);
}

// Merged runs are compared by their mean.
static double per_run(const struct ebprof_profile *profile, uint64_t amount) {
    return ratio_of((double)amount, profile->runs);
}

static double heap_time_per_run(const struct ebprof_profile *profile) {
    return per_run(
        profile, counter_rise(profile->heap ? profile->heap->absent_ns : 0, profile->duration_ns));
}

// What a running program allocates grows with the time watched, so there its rate must agree.
static bool rate_agrees(const struct diff *diff, const struct shift *shift, double percent) {
    if (diff->before->targets_exited && diff->after->targets_exited)
        return true;
    double before = ratio_of(shift->before, heap_time_per_run(diff->before));
    double after = ratio_of(shift->after, heap_time_per_run(diff->after));
    return (after > before) == (shift->after > shift->before) &&
           differ_by(before, after, percent, 0);
}

static bool compare_totals(struct diff *diff, const char *allocator,
                           const struct ebprof_heap_totals *before,
                           const struct ebprof_heap_totals *after,
                           const struct ebprof_diff_options *options) {
    const struct {
        const char *name;
        uint64_t before, after, least;
        bool accumulates, in_bytes;
    } totals[] = {
        {"peak_bytes", before->peak_bytes, after->peak_bytes, LEAST_BYTES, false, true},
        {"live_bytes", before->live_bytes, after->live_bytes, LEAST_BYTES, false, true},
        {"allocated_bytes", before->allocated_bytes, after->allocated_bytes, LEAST_BYTES, true,
         true},
        {"allocations", before->allocations, after->allocations, LEAST_BLOCKS, true, false},
    };
    double percent = least_percent(options);
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        struct shift shift = shift_between(per_run(diff->before, totals[i].before),
                                           per_run(diff->after, totals[i].after));
        if (differ_by(shift.before, shift.after, percent, (double)totals[i].least) &&
            (!totals[i].accumulates || rate_agrees(diff, &shift, percent)))
            confirm(&shift, options);
        diff->regressions += shift.regression;
        if (!list_push(&diff->heap,
                       (struct heap_change){allocator, totals[i].name, totals[i].in_bytes, shift}))
            return false;
    }
    return true;
}

// Lines move between releases, so sites match by their functions alone.
static bool tally_sites(struct diff *diff, struct lookup *places,
                        const struct ebprof_profile *profile) {
    list_each (site, &profile->heap->sites) {
        lookup_key_text(places, (*site)->allocator);
        lookup_key_text(places, (*site)->label ?: "");
        list_each (frame, &(*site)->stack.frames) {
            lookup_key_text(places, (*frame)->function);
            lookup_key_text(places, object_name((*frame)->object));
        }
        size_t place = lookup_place(places, diff->sites.count);
        if (place == LOOKUP_NONE ||
            (place == diff->sites.count && !list_push(&diff->sites, (struct site_change){0})))
            return false;
        struct site_change *change = &diff->sites.items[place];
        bool earlier = profile == diff->before;
        change->site = *site;
        *(earlier ? &change->live_before : &change->live_after) +=
            per_run(profile, (*site)->live_bytes);
        *(earlier ? &change->allocated_before : &change->allocated_after) +=
            per_run(profile, (*site)->allocated_bytes);
    }
    return true;
}

static int compare_sites(const void *left, const void *right) {
    const struct site_change *a = left, *b = right;
    return ORDER_OF(fabs(b->live_after - b->live_before), fabs(a->live_after - a->live_before))
               ?: ORDER_OF(fabs(b->allocated_after - b->allocated_before),
                           fabs(a->allocated_after - a->allocated_before))
               ?: stack_compare(&a->site->stack, &b->site->stack);
}

static bool compare_heaps(struct diff *diff, const struct ebprof_diff_options *options) {
    const struct ebprof_heap *before = diff->before->heap, *after = diff->after->heap;
    bool ok = compare_totals(diff, NULL, &before->totals, &after->totals, options);
    list_each (new, &after->allocators)
        list_each (old, &before->allocators)
            if ((*new)->separate && name_compare((*old)->name, (*new)->name) == 0)
                ok = ok &&
                     compare_totals(diff, (*new)->name, &(*old)->totals, &(*new)->totals, options);
    struct lookup places = {0};
    ok = ok && tally_sites(diff, &places, diff->before) && tally_sites(diff, &places, diff->after);
    size_t changed = 0;
    list_each (site, &diff->sites)
        if (site->live_before != site->live_after ||
            site->allocated_before != site->allocated_after)
            diff->sites.items[changed++] = *site;
    diff->sites.count = changed;
    list_sort(&diff->sites, compare_sites);
    return lookup_end(&places) && ok;
}

// The cost of its callees' probes is taken out of a caller, so a calibration's error adds up there.
static bool calibration_may_explain(const struct diff *diff) {
    const struct ebprof_profile *before = diff->before, *after = diff->after;
    bool caller_shifted = false, differs = false;
    list_each (change, &diff->rows)
        caller_shifted |=
            change->verdict <= VERDICT_BETTER && change->after->self_ns < change->after->total_ns;
    for (size_t i = 0; i < before->calibration.count && i < after->calibration.count; i++)
        differs |= differ_by((double)before->calibration.items[i]->ns,
                             (double)after->calibration.items[i]->ns, USUAL_PERCENT, 1);
    return caller_shifted && differs && !after->raw;
}

static bool add_warnings(struct diff *diff) {
    const struct ebprof_profile *before = diff->before, *after = diff->after;
    bool matched = false;
    list_each (change, &diff->rows)
        matched |= change->before && change->after;
    const struct {
        bool applies;
        const char *warning;
    } warnings[] = {
        {before->raw != after->raw, "only one run used --raw, so its times hold the probes' cost"},
        {!before->heap != !after->heap, "only one run used --heap, so the heap is not compared"},
        {profile_has_causes(before) != profile_has_causes(after),
         "only one run used --why, so causes are not compared"},
        {calibration_may_explain(diff),
         "the runs' calibrations differ, which alone can move a function that makes many probed "
         "calls; to be sure, probe it without its callees"},
        {diff->rows.count > 0 && !matched,
         "no row is in both runs; rows match by name and by their object's file name"},
        {profile_is_throttled(before) || profile_is_throttled(after),
         "--budget throttled some rows, so their times are of a part of their calls"},
        {before->lost.count > 0 || after->lost.count > 0,
         "a run lost some of its measurements; `ebprof report` says which"},
    };
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if (warnings[i].applies && !list_push(&diff->warnings, warnings[i].warning))
            return false;
    return true;
}

int diff_profiles(struct diff *diff, const struct ebprof_profile *before,
                  const struct ebprof_profile *after, const struct ebprof_diff_options *options,
                  struct ebprof_error *error) {
    *diff = (struct diff){.limit_percent = options->limit_percent};
    int status = profile_merge(&before, 1, &diff->before, error)
                     ?: profile_merge(&after, 1, &diff->after, error);
    if (status < 0)
        return status;
    if (!match_profiles(diff) || (before->heap && after->heap && !compare_heaps(diff, options)))
        return fail_memory(error);
    list_each (change, &diff->rows) {
        compare_row(change, options);
        compare_causes(change);
        diff->regressions += change->regression;
    }
    list_sort(&diff->rows, compare_changes);
    return add_warnings(diff) ? 0 : fail_memory(error);
}

void diff_clear(struct diff *diff) {
    profile_free(diff->before);
    profile_free(diff->after);
    list_free(&diff->rows);
    list_free(&diff->heap);
    list_free(&diff->sites);
    list_free(&diff->warnings);
}
