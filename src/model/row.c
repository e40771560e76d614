// Rows: making, adding and ordering them.
#include "base/bucket.h"
#include "base/counter.h"
#include "base/list.h"
#include "base/text.h"
#include "base/uncertainty.h"
#include "model/histogram.h"
#include "model/profile.h"
#include "model/record.h"

void row_free(struct ebprof_row *row) {
    record_free(&row_layout, row);
}

uint64_t row_true_calls(const struct ebprof_row *row) {
    return row->throttled ? row->estimated_calls : row->times.count;
}

// Takes the calls that a row missed to be like those that it saw.
static uint64_t scale_up(uint64_t seen, const struct ebprof_row *row) {
    if (row->times.count == 0)
        return seen;
    unsigned __int128 all = (unsigned __int128)seen * row->estimated_calls / row->times.count;
    return all < COUNTER_CAP ? (uint64_t)all : COUNTER_CAP;
}

uint64_t row_true_total_ns(const struct ebprof_row *row) {
    if (row->throttled && row->estimated_total_ns)
        return row->estimated_total_ns;
    // A group's members are too unlike for its calls to say anything of its time.
    return row->throttled && !row->members.count ? scale_up(row->total_ns, row) : row->total_ns;
}

// It is that of the mean call, so that it bounds the error of the mean and the total too.
static uint64_t uncertainty_from_beneath(const struct ebprof_row *row) {
    unsigned __int128 error_ns = (unsigned __int128)row->probe_cost_beneath_ns *
                                 row->probe_cost_error_percent / 100 / row->times.count;
    return error_ns < COUNTER_CAP ? (uint64_t)error_ns : COUNTER_CAP;
}

// In reports from before there was an uncertainty, the resolution stands for both parts.
uint64_t row_uncertainty_ns(const struct ebprof_row *row) {
    if (!row_was_called(row))
        return 0;
    uint64_t median_ns = histogram_quantile(&row->times, 0.5);
    uint64_t beneath_ns = uncertainty_from_beneath(row);
    // Probes that may be half of a call have changed how it is cached and scheduled, too.
    if (beneath_ns >= median_ns / 2 && beneath_ns > row->own_uncertainty_ns)
        beneath_ns = counter_max(beneath_ns, median_ns);
    uint64_t own_ns = counter_max(row->own_uncertainty_ns, row->resolution_ns);
    // After a trap the function runs with colder caches and predictors, for a while.
    counter_add(&own_ns, counter_min(median_ns / 100, row->own_uncertainty_ns));
    return counter_sum(counter_sum(own_ns, beneath_ns), median_ns / BUCKETS_PER_OCTAVE);
}

bool row_is_disturbed(const struct ebprof_row *row) {
    return row_was_called(row) && uncertainty_from_beneath(row) > row->own_uncertainty_ns &&
           uncertainty_matters(uncertainty_from_beneath(row), histogram_quantile(&row->times, 0.5));
}

void row_estimate_categories(struct ebprof_row *row) {
    list_each (category, &row->categories) {
        (*category)->throttled = row->throttled;
        (*category)->estimated_calls = scale_up((*category)->times.count, row);
        (*category)->estimated_total_ns = scale_up((*category)->total_ns, row);
    }
}

static bool add_category(const struct layout *layout, void *sum, const void *from) {
    (void)layout;
    return row_add(sum, from);
}

// Categories and shares are parts of their row, and so overflow no sooner.
bool row_add(struct ebprof_row *row, const struct ebprof_row *from) {
    uint64_t calls = counter_sum(row_true_calls(row), row_true_calls(from));
    row->estimated_total_ns = counter_sum(row_true_total_ns(row), row_true_total_ns(from));
    bool ok = record_add(&row_layout, row, from);
    row->estimated_calls = calls; // A row that is not throttled may have no estimate yet.
    if (from->times.count > 0)
        row->last_ns = from->last_ns;
    return ok &&
           records_add(&row_layout, &row->categories, &from->categories, add_category, NULL) &&
           records_add(&share_layout, &row->processes, &from->processes, record_add, NULL);
}

bool row_is_active(const struct ebprof_row *row) {
    return row->times.count || row->unfinished || row->untimed || row->warmup_calls ||
           row->sampled_ns || row_true_calls(row);
}

static bool is_shown_as_is(char c) {
    return c == '\0' || (c >= ' ' && c <= '~' && c != '\\');
}

int name_compare(const char *left, const char *right) {
    left = left ? left : "";
    right = right ? right : "";
    size_t same = 0;
    while (left[same] && left[same] == right[same])
        same++;
    if (is_shown_as_is(left[same]) && is_shown_as_is(right[same]))
        return ORDER_OF(left[same], right[same]);
    char shown_left[1024], shown_right[1024];
    return strcmp(ebprof_printable(left, shown_left, sizeof shown_left),
                  ebprof_printable(right, shown_right, sizeof shown_right))
               ?: strcmp(left, right);
}

static int compare_column(const struct ebprof_row *left, const struct ebprof_row *right,
                          enum ebprof_column column) {
    switch (column) {
    case EBPROF_COLUMN_NAME:
        return name_compare(left->name, right->name);
    case EBPROF_COLUMN_CALLS:
        return ORDER_OF(right->times.count, left->times.count);
    case EBPROF_COLUMN_MIN:
        return ORDER_OF(right->times.min, left->times.min);
    case EBPROF_COLUMN_MEDIAN:
        return ORDER_OF(right->median_ns, left->median_ns);
    case EBPROF_COLUMN_MEAN:
        return ORDER_OF(right->mean_ns, left->mean_ns);
    case EBPROF_COLUMN_P90:
        return ORDER_OF(right->p90_ns, left->p90_ns);
    case EBPROF_COLUMN_P99:
        return ORDER_OF(right->p99_ns, left->p99_ns);
    case EBPROF_COLUMN_MAX:
        return ORDER_OF(right->times.max, left->times.max);
    case EBPROF_COLUMN_SELF:
    case EBPROF_COLUMN_PERCENT:
        return ORDER_OF(right->self_ns, left->self_ns);
    default:
        return ORDER_OF(right->total_ns ?: right->sampled_ns, left->total_ns ?: left->sampled_ns);
    }
}

int row_compare(const struct ebprof_row *left, const struct ebprof_row *right,
                enum ebprof_column column) {
    return compare_column(left, right, column)
               ?: compare_column(left, right, EBPROF_COLUMN_TOTAL)
               ?: compare_column(left, right, EBPROF_COLUMN_CALLS)
               ?: ORDER_OF(row_is_active(right), row_is_active(left))
               ?: name_compare(left->name, right->name)
               ?: name_compare(left->object, right->object);
}

const char *object_name(const char *path) {
    return path ? text_file_name(path) : "";
}
