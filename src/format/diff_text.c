// A comparison for people.
#include <inttypes.h>

#include "base/counter.h"
#include "format/diff.h"
#include "format/text.h"
#include "model/causes.h"
#include "model/profile.h"

enum { MOST_UNCHANGED = 30, MOST_SITES = 5, SITE_FRAMES = 8 };

static struct short_text in_change(double percent) {
    if (!isfinite(percent))
        return short_format("from 0");
    return short_format(fabs(percent) < 1e6 ? "%+.1f%%" : "%+.1e%%", percent);
}

static void calls_cell(struct table *table, const char *heading, const struct ebprof_row *row) {
    table_cell(table, heading,
               row ? short_format("%s%" PRIu64, row->throttled ? "~" : "", row_true_calls(row)).text
                   : "-");
}

static void quantile_cells(struct table *table, const struct row_change *change, size_t shift) {
    const struct ebprof_row *rows[] = {change->before, change->after};
    bool median = shift == SHIFT_MEDIAN;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *heading = i ? "new" : median ? "old median" : "old p99";
        uint64_t ns = !rows[i] ? 0 : median ? rows[i]->median_ns : rows[i]->p99_ns;
        table_cell(table, heading, row_was_called(rows[i]) ? in_time((double)ns).text : "-");
        if (median)
            text_uncertainty_cell(table, rows[i]);
    }
    bool compared = row_was_called(rows[0]) && row_was_called(rows[1]);
    table_cell(table, "change", compared ? in_change(change->shifts[shift].percent).text : "-");
}

static void add_row(struct table *table, const struct row_change *change) {
    const struct ebprof_row *row = changed_row(change);
    calls_cell(table, "old calls", change->before);
    calls_cell(table, "new", change->after);
    quantile_cells(table, change, SHIFT_MEDIAN);
    quantile_cells(table, change, SHIFT_P99);
    struct short_text tail = short_format("%s", change->deciding == SHIFT_P99 ? " (p99)" : "");
    if (change->deciding == SHIFT_P90)
        tail = short_format(" (p90 %.12s)", in_change(change->shifts[SHIFT_P90].percent).text);
    table_cell(table, "verdict",
               short_format("%s%s", verdict_name(change->verdict, true), tail.text).text);
    table_name(table, 0, change_name(table->output, change),
               output_format(table->output, " [%s]%s",
                             row->object ? object_name(row->object) : change->kind,
                             change->regression ? "  REGRESSION" : ""));
    if (change->has_cause)
        table_note(table, "%s %s most: from %s to %s in the mean call", cause_name(change->cause),
                   change->cause_after_ns > change->cause_before_ns ? "grew" : "shrank",
                   in_time(change->cause_before_ns).text, in_time(change->cause_after_ns).text);
}

static void write_rows(struct output *output, const struct diff *diff) {
    struct table table = {.output = output};
    size_t shown = 0, unchanged = 0, left_out = 0, top = output->options->top;
    bool unsure = false, disturbed = false;
    list_each (change, &diff->rows) {
        if (change->verdict == VERDICT_SAME && !row_was_called(change->after))
            continue;
        unchanged += change->verdict >= (change->parent ? VERDICT_NEW : VERDICT_UNSURE);
        if (top ? shown == top : unchanged > MOST_UNCHANGED) {
            left_out++;
            continue;
        }
        add_row(&table, change);
        unsure |= change->verdict == VERDICT_UNSURE;
        disturbed |= row_is_disturbed(change->before) || row_is_disturbed(change->after);
        shown++;
    }
    text_note_rest(&table, left_out, "rows");
    if (shown > 0)
        fputc('\n', output->stream);
    table_end(&table, "name");
    if (unsure)
        put_line(output, "unsure: too few calls to tell a shift from noise%s",
                 disturbed ? ", or a shift within +-" : "");
    if (disturbed)
        put_line(output, "+- how far probes may have moved the median; `ebprof report` says which "
                         "to leave out");
}

// Without a verdict, since a sum does not show its noise.
static void write_samples(struct output *output, const struct diff *diff) {
    if (!diff->before->has_samples || !diff->after->has_samples)
        return;
    uint64_t before[EBPROF_CAUSES], after[EBPROF_CAUSES];
    profile_sampled_causes(diff->before, before);
    profile_sampled_causes(diff->after, after);
    struct table table = {.output = output};
    each_cause (cause) {
        double old_ns = per_second((double)before[cause], diff->before->duration_ns);
        double new_ns = per_second((double)after[cause], diff->after->duration_ns);
        if (old_ns == 0 && new_ns == 0)
            continue;
        table_cell(&table, "old", in_time(old_ns).text);
        table_cell(&table, "new", in_time(new_ns).text);
        table_cell(&table, "change",
                   in_change(old_ns > 0 ? percent_of(new_ns - old_ns, old_ns) : INFINITY).text);
        table_name(&table, 0, cause_name(cause), NULL);
    }
    if (table.rows.count > 0)
        text_title(output, "Sampled time in each second, with no test for noise:");
    table_end(&table, "cause");
}

static void write_heap(struct output *output, const struct diff *diff) {
    struct table table = {.output = output};
    list_each (change, &diff->heap) {
        const struct shift *shift = &change->shift;
        __typeof__(&in_bytes) in_unit = change->in_bytes ? in_bytes : in_amount;
        table_cell(&table, "old", in_unit(shift->before).text);
        table_cell(&table, "new", in_unit(shift->after).text);
        table_cell(&table, "change", in_change(shift->percent).text);
        table_cell(&table, "verdict", verdict_name(shift->verdict, false));
        table_name(
            &table, 0, change->allocator ?: "heap",
            short_format(" %s%s", change->key, shift->regression ? "  REGRESSION" : "").text);
    }
    if (diff->heap.count > 0)
        fputc('\n', output->stream);
    table_end(&table, "figure");
}

static void write_sites(struct output *output, const struct diff *diff) {
    struct table table = {.output = output};
    size_t shown = counter_min(diff->sites.count, output->options->top ?: MOST_SITES);
    for (const struct site_change *c = diff->sites.items; shown && c < diff->sites.items + shown;
         c++) {
        table_cell(&table, "old live", in_bytes(c->live_before).text);
        table_cell(&table, "new", in_bytes(c->live_after).text);
        table_cell(&table, "old allocated", in_bytes(c->allocated_before).text);
        table_cell(&table, "new", in_bytes(c->allocated_after).text);
        table_name(&table, 0, c->site->allocator,
                   c->site->label ? output_format(output, " [%.60s]", c->site->label) : NULL);
        text_stack(&table, &c->site->stack, SITE_FRAMES);
    }
    text_note_rest(&table, diff->sites.count - shown, "sites");
    if (shown > 0)
        text_title(output, "Sites that changed most:");
    table_end(&table, "site");
}

static void write_summary(struct output *output, const struct diff *diff) {
    size_t shifted = 0;
    list_each (change, &diff->rows)
        shifted += change->verdict <= VERDICT_BETTER;
    list_each (change, &diff->heap)
        shifted += change->shift.verdict <= VERDICT_BETTER;
    if (shifted > 0)
        text_title(output, "%zu changed beyond noise.", shifted);
    else
        text_title(output, "Nothing changed beyond noise.");
    if (diff->regressions > 0)
        put_line(output, "%d regression%s of more than %g%%.", diff->regressions,
                 diff->regressions == 1 ? "" : "s", diff->limit_percent);
    list_each (warning, &diff->warnings)
        put_line(output, "Warning: %s", *warning);
}

void diff_write_text(struct output *output) {
    const struct diff *diff = output->diff;
    const struct ebprof_profile *profiles[] = {diff->before, diff->after};
    output_shorten_names(output);
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        put_line(output, "%s: %s profiled on %s, started %s", i ? "New" : "Old",
                 in_time((double)profiles[i]->duration_ns).text,
                 profiles[i]->host ? profiles[i]->host : "an unknown host",
                 in_date(profiles[i]->started_unix_ns).text);
    write_rows(output, diff);
    write_samples(output, diff);
    write_heap(output, diff);
    write_sites(output, diff);
    write_summary(output, diff);
}
