// The main tables of the text report: the times of functions, groups and spans.
#include <inttypes.h>

#include "base/counter.h"
#include "base/uncertainty.h"
#include "format/text.h"
#include "model/lookup.h"
#include "model/profile.h"

enum { ROWS_IN_SUMMARY = 20, ROWS_ON_TERMINAL = 50, MOST_IDLE_NAMED = 3, MOST_ADVISED = 3 };

// The marks that were shown, and so need a footnote.
struct footnotes {
    bool too_short, uncertain, doubtful, throttled, unfinished, untimed;
    const struct ebprof_row *disturbed[MOST_ADVISED]; // The first that were shown.
    size_t disturbed_count;
};

static void time_cell(struct table *table, const char *heading, const struct ebprof_row *row,
                      double ns, enum ebprof_column column, unsigned spare) {
    table_cell(table, heading, row->times.count && !row->is_point ? in_time(ns).text : "-");
    table_spare(table, table->output->options->sort == column ? 0 : spare);
}

static void count_cells(struct table *table, const struct ebprof_row *row) {
    table_count(table, "calls", row->times.count);
    table_cell(table, "unfinished", row->unfinished ? in_count(row->unfinished).text : NULL);
    table_cell(table, "untimed", row->untimed ? in_count(row->untimed).text : NULL);
    table_cell(table, "slow",
               table->output->profile->slow_ns ? in_count(row->slow_calls).text : NULL);
}

// Quick calls may set the median, while others hold the time.
static bool row_is_all_too_short(const struct ebprof_row *row) {
    return row->too_short && row->mean_ns < 4.0 * (double)row->resolution_ns;
}

static bool shows_uncertainty(const struct ebprof_row *row) {
    return row_was_called(row) && uncertainty_matters(row->uncertainty_ns, row->median_ns);
}

void text_uncertainty_cell(struct table *table, const struct ebprof_row *row) {
    table_cell(table, "+-",
               shows_uncertainty(row) ? in_time((double)row->uncertainty_ns).text : NULL);
}

const char *text_marks(const struct ebprof_row *row) {
    if (row->doubtful)
        return row->throttled ? " ~ ?" : " ?";
    return row->throttled ? " ~" : "";
}

void text_time_cells(struct table *table, const struct ebprof_row *row) {
    count_cells(table, row);
    time_cell(table, "min", row, (double)row->times.min, EBPROF_COLUMN_MIN, 3);
    if (row->too_short && !row_is_all_too_short(row))
        table_cell(table, "median",
                   short_format("<%s", in_time((double)row->resolution_ns).text).text);
    else
        time_cell(table, "median", row, (double)row->median_ns, EBPROF_COLUMN_MEDIAN, 0);
    text_uncertainty_cell(table, row);
    time_cell(table, "mean", row, row->mean_ns, EBPROF_COLUMN_MEAN, 5);
    if (table->output->options->sort == EBPROF_COLUMN_P90)
        time_cell(table, "p90", row, (double)row->p90_ns, EBPROF_COLUMN_P90, 0);
    time_cell(table, "p99", row, (double)row->p99_ns, EBPROF_COLUMN_P99, 2);
    time_cell(table, "max", row, (double)row->times.max, EBPROF_COLUMN_MAX, 1);
    if (row->is_sampled)
        table_cell(table, "total", short_format("~%s", in_time((double)row->sampled_ns).text).text);
    else
        time_cell(table, "total", row, (double)row->total_ns, EBPROF_COLUMN_TOTAL, 0);
    time_cell(table, "self", row, (double)row->self_ns, EBPROF_COLUMN_SELF, 4);
    table_cell(table, "percent",
               row->times.count && !row->is_point ? in_percent(row->percent).text : "-");
}

void text_row_name(struct table *table, size_t indent, const struct ebprof_row *row,
                   const char *object) {
    struct output *output = table->output;
    const char *remark = object ? output_format(output, " [%s]", object) : "";
    if (row->is_sampled)
        remark = output_format(output, "%s (inlined: an estimate from samples)", remark);
    if (row_is_all_too_short(row))
        remark = output_format(output, "%s *", remark);
    if (row->throttled)
        remark =
            output_format(output, "%s ~ (about %" PRIu64 " calls)", remark, row->estimated_calls);
    if (row->doubtful)
        remark = output_format(output, "%s ?", remark);
    if (row->times.count == 0 && row->warmup_calls > 0)
        remark = output_format(output, "%s (only %" PRIu64 " warm-up call%s, none measured)",
                               remark, row->warmup_calls, row->warmup_calls == 1 ? "" : "s");
    table_name(table, indent, row->name, remark);
}

void text_marked_name(struct table *table, size_t indent, const struct ebprof_row *row,
                      const char *kind) {
    table_name(table, indent, row->name, short_format("%s%s", kind ?: "", text_marks(row)).text);
}

// Notes which names, and which names with an object's file name, stand for several functions.
static void find_collisions(struct lookup *collisions, const struct ebprof_profile *profile) {
    struct lookup seen = {0};
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct ebprof_row *row = profile->functions.items[i];
        for (int with_object = 0; with_object < 2; with_object++) {
            lookup_key_text(&seen, row->name);
            if (with_object)
                lookup_key_text(&seen, object_name(row->object));
            if (lookup_place(&seen, i) == i)
                continue;
            lookup_key_text(collisions, row->name);
            if (with_object)
                lookup_key_text(collisions, object_name(row->object));
            lookup_place(collisions, 0);
        }
    }
    collisions->failed |= !lookup_end(&seen);
}

// As much of the object as tells the row from its namesakes; NULL if it has none.
static const char *telling_object(struct output *output, struct lookup *collisions,
                                  const struct ebprof_row *row) {
    lookup_key_text(collisions, row->name);
    if (lookup_find(collisions) == LOOKUP_NONE || !row->object)
        return NULL;
    if (row->line)
        return output_format(output, "%s:%" PRIu64, object_name(row->object), row->line);
    lookup_key_text(collisions, row->name);
    lookup_key_text(collisions, object_name(row->object));
    return lookup_find(collisions) == LOOKUP_NONE ? object_name(row->object) : row->object;
}

// Only self time adds up, since a function's total includes its callees'.
static void add_totals(struct table *table, const struct ranking *ranking) {
    struct ebprof_row sum = {0};
    list_each (item, ranking) {
        counter_add(&sum.times.count, item->row->times.count);
        counter_add(&sum.unfinished, item->row->unfinished);
        counter_add(&sum.untimed, item->row->untimed);
        counter_add(&sum.slow_calls, item->row->slow_calls);
        counter_add(&sum.self_ns, item->row->self_ns);
    }
    count_cells(table, &sum);
    while (table->open.count + 2 < table->column_count)
        table_cell(table, table->columns[table->open.count].heading, NULL);
    table_cell(table, "self", in_time((double)sum.self_ns).text);
    table_cell(table, "percent", in_percent(sum.self_ns ? 100 : 0).text);
    table_name(table, 0, "(total)", NULL);
}

// A function that was never called has one only if the user gave its name, or wants that many rows.
static bool has_a_line(const struct output *output, const struct ebprof_row *row, bool function) {
    return row_is_active(row) ||
           (!output->profile->interval &&
            (!function || row->named || output->options->top >= output->profile->functions.count));
}

static void write_table(struct output *output, const void *list, const char *heading,
                        struct footnotes *footnotes) {
    const struct ebprof_profile *profile = output->profile;
    struct ranking ranking = rank_rows(output, list, output->options->sort);
    struct table table = {.output = output};
    struct lookup collisions = {0};
    bool functions = list == &profile->functions, on_terminal = output->options->width > 0;
    if (functions)
        find_collisions(&collisions, profile);
    size_t limit = text_limit(output, on_terminal ? ROWS_ON_TERMINAL : SIZE_MAX, ROWS_IN_SUMMARY);
    size_t count = ranking.count, idle = 0, shown = 0;
    const char *idle_names = "";
    list_each (item, &ranking) {
        const struct ebprof_row *row = item->row;
        // A further table may show it, even if this one does not.
        footnotes->throttled |= row->throttled && has_a_line(output, row, functions);
        footnotes->doubtful |= row->doubtful;
        if (!has_a_line(output, row, functions)) {
            if (idle++ < MOST_IDLE_NAMED)
                idle_names = output_format(output, "%s%s %.100s", idle_names,
                                           *idle_names ? "," : ":", output_name(output, row->name));
            continue;
        }
        if (shown == limit)
            continue;
        shown++;
        text_time_cells(&table, row);
        text_row_name(&table, 0, row, telling_object(output, &collisions, row));
        footnotes->too_short |= row_is_all_too_short(row);
        footnotes->uncertain |= shows_uncertainty(row);
        if (row_is_disturbed(row) && footnotes->disturbed_count < MOST_ADVISED)
            footnotes->disturbed[footnotes->disturbed_count++] = row;
        footnotes->unfinished |= row->unfinished > 0;
        footnotes->untimed |= row->untimed > 0;
    }
    text_note_rest(&table, count - shown - idle, "rows");
    if (shown > 0 && idle > 0 && !profile->interval)
        table_note(&table, "... and %zu that %s never called%s%s", idle, idle == 1 ? "was" : "were",
                   idle_names, idle > MOST_IDLE_NAMED ? ", ..." : "");
    if (shown > 0 && functions && (count - idle > 1 || !profile->interval))
        add_totals(&table, &ranking);
    if (count > 0 && !profile->interval)
        fputc('\n', output->stream);
    if (shown == 0 && functions && count > 0)
        put_line(output, "No calls to the %zu probed function%s.", count, count == 1 ? "" : "s");
    table_end(&table, heading);
    output->failed |= !lookup_end(&collisions);
    list_free(&ranking);
}

static void advise(struct output *output, const struct ebprof_row *row) {
    const char *names = "";
    for (size_t i = 0; i < row->costliest_beneath.count && i < MOST_ADVISED; i++)
        names = output_format(output, "%s%s%.100s", names, i ? ", " : ", most of it in ",
                              output_name(output, row->costliest_beneath.items[i]));
    put_line(output, "   %.100s has %s of probes in each call%s", output_name(output, row->name),
             in_time((double)row->probe_cost_beneath_ns / (double)row->times.count).text, names);
}

static void explain_uncertainty(struct output *output, const struct footnotes *footnotes) {
    if (footnotes->doubtful)
        put_line(output, "? doubtful: the probes may have put its times several times off");
    if (footnotes->uncertain)
        put_line(output,
                 "+- how far the probes may have moved the median, where that is over 10%%");
    if (output->profile->interval || footnotes->disturbed_count == 0)
        return;
    bool all_python = true;
    for (size_t i = 0; i < footnotes->disturbed_count; i++) {
        advise(output, footnotes->disturbed[i]);
        all_python &= text_is_python_source(footnotes->disturbed[i]->object ?: "");
    }
    if (all_python)
        put_line(output,
                 "   A Python call has probes even if it is not chosen; --sample needs none.");
    else
        put_line(output, "   For truer times, leave out what is called beneath them (-x)%s.",
                 profile_is_throttled(output->profile) ? "" : ", or use --budget");
}

static void explain_absences(struct output *output) {
    enum { MOST_NAMED = 5 };
    const struct ebprof_profile *profile = output->profile;
    size_t count = 0;
    struct ranking ranking = rank_rows(output, &profile->functions, output->options->sort);
    list_each (item, &ranking) {
        const struct ebprof_row *row = item->row;
        if (!row->absent_ns || !row_is_active(row) || count++ >= MOST_NAMED)
            continue;
        put_line(output, "%.100s was timed for %s of the run%s%s%s.",
                 output_name(output, row->name),
                 in_time((double)counter_rise(row->absent_ns, profile->duration_ns)).text,
                 row->since_ns ? ", from " : "",
                 row->since_ns ? in_time((double)row->since_ns).text : "",
                 row->removed ? ", and was removed" : "");
    }
    if (count > MOST_NAMED)
        put_line(output, "%zu more were timed for only a part of it.", count - MOST_NAMED);
    list_free(&ranking);
}

void text_write_rows(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    struct footnotes footnotes = {0};
    write_table(output, &profile->functions, "function", &footnotes);
    write_table(output, &profile->groups, "group", &footnotes);
    write_table(output, &profile->spans, "span", &footnotes);
    if (!profile->interval)
        fputc('\n', output->stream);
    if (footnotes.too_short)
        put_line(output, "* too short to resolve: each call is within the probes' own noise");
    explain_uncertainty(output, &footnotes);
    if (footnotes.throttled)
        put_line(output, "~ throttled by --budget: only a part of its calls is counted and timed");
    if (profile->interval)
        return;
    if (footnotes.unfinished)
        put_line(output,
                 "unfinished: not seen to return (unwound, jumped out of or still running)");
    if (footnotes.untimed)
        put_line(output, "untimed: entered, but the return could not be watched");
    explain_absences(output);
    if (profile->warmup > 0 && profile->root)
        put_line(output, "The first %" PRIu64 " loops of %.100s were skipped as warm-up.",
                 profile->warmup, profile->root);
    else if (profile->warmup > 0)
        put_line(output, "Each function's first %" PRIu64 " calls were skipped as warm-up.",
                 profile->warmup);
}
