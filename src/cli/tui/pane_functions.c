// Functions, groups and spans.
#include <math.h>
#include <string.h>

#include "base/uncertainty.h"
#include "pane.h"

enum { CALLS = 1, MIN, MEDIAN, UNCERTAINTY, MEAN, P90, P99, MAX, TOTAL, SELF, PERCENT, COLUMNS };

static const struct column columns[COLUMNS] = {
    {.title = "function"},
    [CALLS] = {"calls", UNIT_COUNT, 1},
    [MIN] = {"min", UNIT_NS, 7},
    [MEDIAN] = {"median", UNIT_NS, 1},
    [UNCERTAINTY] = {"+-", UNIT_NS, 4},
    [MEAN] = {"mean", UNIT_NS, 6},
    [P90] = {"p90", UNIT_NS, 8},
    [P99] = {"p99", UNIT_NS, 2},
    [MAX] = {"max", UNIT_NS, 4},
    [TOTAL] = {"total", UNIT_NS, 2},
    [SELF] = {"self", UNIT_NS, 5},
    [PERCENT] = {"share", UNIT_PERCENT, 3},
};

int functions_pane_column(enum ebprof_column column) {
    static const int places[] = {
        [EBPROF_COLUMN_TOTAL] = TOTAL,     [EBPROF_COLUMN_NAME] = NAME_COLUMN,
        [EBPROF_COLUMN_CALLS] = CALLS,     [EBPROF_COLUMN_MIN] = MIN,
        [EBPROF_COLUMN_MEDIAN] = MEDIAN,   [EBPROF_COLUMN_MEAN] = MEAN,
        [EBPROF_COLUMN_P90] = P90,         [EBPROF_COLUMN_P99] = P99,
        [EBPROF_COLUMN_MAX] = MAX,         [EBPROF_COLUMN_SELF] = SELF,
        [EBPROF_COLUMN_PERCENT] = PERCENT,
    };
    return (size_t)column < COUNT_OF(places) ? places[column] : TOTAL;
}

static const char *caveat(const struct ebprof_row *row) {
    if (row->removed)
        return "removed";
    if (row->throttled)
        return "throttled";
    if (row->is_sampled)
        return "estimate";
    if (row->is_point)
        return "point";
    if (row->untimed)
        return "untimed";
    if (row->times.count == 0)
        return row->warmup_calls ? "warm-up" : NULL;
    return row->too_short ? "*" : NULL;
}

static void set_cells(double *cells, const struct ebprof_row *row) {
    bool timed = row->times.count > 0 && !row->is_point;
    cells[CALLS] = (double)row->times.count;
    cells[MIN] = timed ? (double)row->times.min : NAN;
    cells[MEDIAN] = timed ? (double)row->median_ns : NAN;
    cells[UNCERTAINTY] = timed && uncertainty_matters(row->uncertainty_ns, row->median_ns)
                             ? (double)row->uncertainty_ns
                             : NAN;
    cells[MEAN] = timed ? row->mean_ns : NAN;
    cells[P90] = timed ? (double)row->p90_ns : NAN;
    cells[P99] = timed ? (double)row->p99_ns : NAN;
    cells[MAX] = timed ? (double)row->times.max : NAN;
    cells[TOTAL] = (double)(row->is_sampled ? row->sampled_ns : row->total_ns);
    cells[SELF] = (double)row->self_ns;
    cells[PERCENT] = row->percent;
}

static void add_rows(struct table *table, struct ebprof_row *const *rows, size_t count,
                     const struct trend_list *trends, const char *kind) {
    bool several_files = false;
    for (size_t i = 1; i < count && rows[0]->object && !several_files; i++)
        several_files = rows[i]->object && strcmp(rows[i]->object, rows[0]->object) != 0;
    for (size_t i = 0; i < count; i++) {
        struct entry entry = {
            .id = id_mix(id_mix(0, (uintptr_t)trends), i),
            .subject = rows[i],
            .name = rows[i]->name,
            .place = several_files && rows[i]->object ? text_file_name(rows[i]->object) : NULL,
            .object = rows[i]->object,
            .causes = rows[i]->has_causes ? rows[i]->causes : NULL,
            .tag = kind ? kind : caveat(rows[i]),
            .throttled = rows[i]->throttled,
            .doubtful = rows[i]->doubtful,
            .trend = i < trends->count ? &trends->items[i] : NULL,
            .parent = NO_ENTRY,
        };
        set_cells(entry.cells, rows[i]);
        for (size_t age = 0; entry.trend && age < entry.trend->count; age++)
            entry.activity += entry.trend->values[TREND_TIME][age];
        if (!table_add(table, &entry))
            return;
    }
}

static void fill(struct table *table, const struct pane_source *source) {
    const struct ebprof_profile *profile = source->profile;
    const struct trends *trends = source->trends;
    add_rows(table, profile->functions.items, profile->functions.count, &trends->functions, NULL);
    add_rows(table, profile->groups.items, profile->groups.count, &trends->groups, "group");
    add_rows(table, profile->spans.items, profile->spans.count, &trends->spans, "span");
}

static const char *why_empty(const struct ebprof_profile *profile) {
    return profile->has_samples ? "No functions are timed yet. Press a to add one by name, or c on "
                                  "a frame of the samples."
                                : "No functions are timed yet. Press a to add one by name.";
}

const struct pane functions_pane = {
    .title = "Functions",
    .columns = columns,
    .column_count = COLUMNS,
    .first_sort = TOTAL,
    .has_intervals = true,
    .has_trends = true,
    .feature = EBPROF_SWITCH_CAUSES,
    .fill = fill,
    .why_empty = why_empty,
    .draw_details = draw_row_details,
};
