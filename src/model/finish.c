// The statistics that follow from a profile's counters, and the order of its lists.
#include "base/counter.h"
#include "model/histogram.h"
#include "model/items.h"
#include "model/profile.h"

// What a row's shares are taken of.
struct wholes {
    double self_ns, duration_ns, root_ns, root_threads, loops, value;
};

static const struct ebprof_row *largest_named(struct ebprof_row *const *rows, size_t count,
                                              const char *name) {
    const struct ebprof_row *largest = NULL;
    for (size_t i = 0; i < count; i++)
        if (name_compare(rows[i]->name, name) == 0 &&
            (!largest || row_compare(rows[i], largest, EBPROF_COLUMN_TOTAL) < 0))
            largest = rows[i];
    return largest;
}

const struct ebprof_row *profile_root(const struct ebprof_profile *profile) {
    if (!profile->root)
        return NULL;
    return largest_named(profile->functions.items, profile->functions.count, profile->root)
               ?: largest_named(profile->spans.items, profile->spans.count, profile->root)
               ?: largest_named(profile->groups.items, profile->groups.count, profile->root);
}

bool profile_is_throttled(const struct ebprof_profile *profile) {
    bool throttled = false;
    list_each (row, &profile->functions)
        throttled |= (*row)->throttled;
    list_each (row, &profile->spans)
        throttled |= (*row)->throttled;
    return throttled;
}

// Brings a figure of a row that was there for only a part of the run up to the whole.
static double over_whole_run(uint64_t figure, const struct ebprof_row *row, double duration_ns) {
    double present_ns = duration_ns - (double)row->absent_ns;
    return (double)figure * (present_ns > 0 ? duration_ns / present_ns : 1);
}

// How many threads were in it at once, while any was.
static double threads_in(const struct ebprof_row *row) {
    uint64_t elapsed_ns = counter_rise(row->overlapped_ns, row->total_ns);
    return fmax(ratio_of((double)row->total_ns, (double)elapsed_ns), 1);
}

static struct wholes wholes_of(const struct ebprof_profile *profile, struct ebprof_row *const *rows,
                               size_t count) {
    double largest_ns = 0, duration_ns = (double)profile->duration_ns;
    // Wide enough to be exact, so that the sums do not depend on the order of the rows.
    unsigned __int128 self_ns = 0;
    long double value = 0;
    for (size_t i = 0; i < count; i++) {
        self_ns += rows[i]->self_ns;
        value += rows[i]->has_value ? rows[i]->value_sum : 0;
        largest_ns =
            fmax(largest_ns, over_whole_run(row_true_total_ns(rows[i]), rows[i], duration_ns));
    }
    const struct ebprof_row *root = profile_root(profile);
    return (struct wholes){
        .self_ns = (double)self_ns,
        .duration_ns = duration_ns,
        .root_ns = root ? over_whole_run(row_true_total_ns(root), root, duration_ns) : largest_ns,
        .root_threads = root ? threads_in(root) : 1,
        .loops = root ? over_whole_run(row_true_calls(root), root, duration_ns) : 0,
        .value = (double)value,
    };
}

static int compare_rows(const void *left, const void *right) {
    return row_compare(pointer_at(left), pointer_at(right), EBPROF_COLUMN_TOTAL);
}

static int compare_shares(const void *left, const void *right) {
    const struct ebprof_share *a = pointer_at(left), *b = pointer_at(right);
    return ORDER_OF(b->total_ns, a->total_ns)
               ?: ORDER_OF(b->calls, a->calls)
               ?: ORDER_OF(a->pid, b->pid) ?: name_compare(a->comm, b->comm);
}

static int compare_sites(const void *left, const void *right) {
    const struct ebprof_heap_site *a = pointer_at(left), *b = pointer_at(right);
    return ORDER_OF(b->live_bytes, a->live_bytes)
               ?: ORDER_OF(b->allocated_bytes, a->allocated_bytes)
               ?: ORDER_OF(b->allocations, a->allocations)
               ?: name_compare(a->allocator, b->allocator) ?: name_compare(a->label, b->label) ?: stack_compare(&a->stack, &b->stack);
}

static int compare_heap_functions(const void *left, const void *right) {
    const struct ebprof_heap_function *a = pointer_at(left), *b = pointer_at(right);
    return ORDER_OF(b->allocated_bytes, a->allocated_bytes)
               ?: ORDER_OF(b->allocations, a->allocations);
}

static int compare_parts(const void *left, const void *right) {
    const struct ebprof_heap_part *a = pointer_at(left), *b = pointer_at(right);
    return ORDER_OF(b->peak_bytes, a->peak_bytes)
               ?: ORDER_OF(b->allocated_bytes, a->allocated_bytes)
               ?: name_compare(a->function, b->function)
               ?: name_compare(a->key, b->key) ?: name_compare(a->allocator, b->allocator);
}

static int compare_slow_calls(const void *left, const void *right) {
    const struct ebprof_call *a = pointer_at(left), *b = pointer_at(right);
    return ORDER_OF(b->duration_ns, a->duration_ns)
               ?: ORDER_OF(a->at_ns, b->at_ns) ?: ORDER_OF(a->tid, b->tid);
}

static int compare_samples(const void *left, const void *right) {
    const struct ebprof_sample *a = pointer_at(left), *b = pointer_at(right);
    return ORDER_OF(b->ns, a->ns)
               ?: ORDER_OF(a->cause, b->cause)
               ?: name_compare(a->function, b->function) ?: stack_compare(&a->stack, &b->stack);
}

static int compare_waits(const void *left, const void *right) {
    const struct ebprof_wait *a = pointer_at(left), *b = pointer_at(right);
    return ORDER_OF(b->ns, a->ns)
               ?: ORDER_OF(a->cause, b->cause) ?: stack_compare(&a->stack, &b->stack);
}

static int compare_losses(const void *left, const void *right) {
    const struct ebprof_loss *a = pointer_at(left), *b = pointer_at(right);
    return name_compare(a->reason, b->reason);
}

static void finish_row(struct ebprof_row *row, const struct wholes *wholes) {
    double calls = (double)row->times.count, total_ns = (double)row->total_ns;
    row->median_ns = histogram_quantile(&row->times, 0.5);
    row->p90_ns = histogram_quantile(&row->times, 0.9);
    row->p99_ns = histogram_quantile(&row->times, 0.99);
    row->mean_ns = histogram_mean(&row->times);
    row->too_short = row->times.count > 0 && row->median_ns < row->resolution_ns;
    row->uncertainty_ns = row_uncertainty_ns(row);
    row->doubtful = row->times.count > 0 && !row->is_point &&
                    row->uncertainty_ns >= row->median_ns / 2 &&
                    (!row->too_short || row_is_disturbed(row));
    row->percent = percent_of((double)row->self_ns, wholes->self_ns);
    double present_ns = fmax(wholes->duration_ns - (double)row->absent_ns, 0);
    row->wall_percent = percent_of(total_ns, present_ns);
    row->estimated_calls = row_true_calls(row);
    row->estimated_total_ns = row_true_total_ns(row);
    double whole_ns = over_whole_run(row->estimated_total_ns, row, wholes->duration_ns);
    row->root_percent = percent_of(whole_ns, wholes->root_ns);
    row->calls_per_loop =
        ratio_of(over_whole_run(row->estimated_calls, row, wholes->duration_ns), wholes->loops);
    row->ns_per_loop = ratio_of(whole_ns, wholes->loops);
    row->parallelism = fmax(ratio_of(threads_in(row), wholes->root_threads), 1);
    row->root_elapsed_percent = row->root_percent / row->parallelism;
    row->elapsed_ns_per_loop = row->ns_per_loop / row->parallelism;
    row->value_mean = ratio_of(row->value_sum, calls);
    row->value_percent = percent_of(row->value_sum, wholes->value);
    row->value_per_second = ratio_of(row->value_sum * 1e9, present_ns);

    struct wholes within = *wholes;
    within.value = row->value_sum;
    list_each (category, &row->categories) {
        (*category)->absent_ns = row->absent_ns;
        finish_row(*category, &within);
    }
    list_sort(&row->categories, compare_rows);
    list_sort(&row->processes, compare_shares);
}

static void finish_part(struct ebprof_heap_part *part) {
    part->mean_lifetime_ns = part->frees ? part->total_lifetime_ns / part->frees : 0;
}

static void finish_heap(struct ebprof_heap *heap, uint64_t duration_ns) {
    struct wholes wholes = {.duration_ns = (double)duration_ns};
    list_sort(&heap->latencies, compare_rows);
    list_each (row, &heap->latencies) {
        wholes.self_ns += (double)(*row)->self_ns;
        wholes.root_ns = fmax(wholes.root_ns, (double)(*row)->total_ns);
    }
    list_each (row, &heap->latencies)
        finish_row(*row, &wholes);
    list_each (label, &heap->labels)
        finish_part(*label);
    list_each (category, &heap->categories)
        finish_part(*category);
    list_sort(&heap->labels, compare_parts);
    list_sort(&heap->categories, compare_parts);
    list_sort(&heap->sites, compare_sites);
    list_sort(&heap->functions, compare_heap_functions);
}

void profile_finish(struct ebprof_profile *profile) {
    struct wholes wholes = wholes_of(profile, profile->functions.items, profile->functions.count);
    list_each (row, &profile->functions)
        finish_row(*row, &wholes);
    list_each (row, &profile->groups)
        finish_row(*row, &wholes);
    // A span's time is no part of the functions', so spans have shares of their own.
    struct wholes of_spans = wholes_of(profile, profile->spans.items, profile->spans.count);
    of_spans.root_ns = fmax(of_spans.root_ns, wholes.root_ns);
    list_each (row, &profile->spans)
        finish_row(*row, &of_spans);
    list_sort(&profile->slow_calls, compare_slow_calls);
    list_each (call, &profile->slow_calls)
        list_sort(&(*call)->waits, compare_waits);
    list_sort(&profile->samples, compare_samples);
    list_sort(&profile->lost, compare_losses);
    if (profile->heap)
        finish_heap(profile->heap, counter_rise(profile->heap->absent_ns, profile->duration_ns));
}
