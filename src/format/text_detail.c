// The text report's further tables on rows: causes, loops, values, categories and processes.
#include <inttypes.h>
#include <string.h>

#include "base/counter.h"
#include "format/text.h"
#include "model/causes.h"
#include "model/profile.h"

enum { ROWS_IN_REPORT = 50, ROWS_IN_SUMMARY = 5, PARTS_IN_REPORT = 20, PARTS_IN_SUMMARY = 5 };

// One further table.
struct detail {
    bool (*applies)(const struct ebprof_row *row);
    void (*add)(struct table *table, const struct ebprof_row *row, const char *kind);
    const char *heading;
};

static bool has_value(const struct ebprof_row *row) {
    return row->has_value && row_was_called(row);
}

static bool has_categories(const struct ebprof_row *row) {
    return row->categories.count > 0 && row_is_active(row);
}

static bool has_processes(const struct ebprof_row *row) {
    return row->processes.count > 0 && row_was_called(row);
}

static bool has_causes(const struct ebprof_row *row) {
    return row->has_causes && causes_sum(row->causes) > 0;
}

static void add_causes(struct table *table, const struct ebprof_row *row, const char *kind) {
    double whole_ns = (double)causes_sum(row->causes);
    table_cell(table, "total", in_time((double)row->total_ns).text);
    each_cause (cause) {
        double percent = percent_of((double)row->causes[cause], whole_ns);
        table_cell(table, cause_name(cause), percent >= 0.05 ? in_percent(percent).text : NULL);
    }
    text_marked_name(table, 0, row, kind);
}

static void loop_cells(struct table *table, const struct ebprof_row *row) {
    bool parallel = row->parallelism >= 1.05;
    table_cell(table, "of root", row->is_point ? "-" : in_percent(row->root_elapsed_percent).text);
    table_cell(table, "calls/loop", in_amount(row->calls_per_loop).text);
    table_cell(table, "time/loop", row->is_point ? "-" : in_time(row->elapsed_ns_per_loop).text);
    table_cell(table, "threads", parallel ? short_format("%.1f", row->parallelism).text : NULL);
    table_cell(table, "on all threads", parallel ? in_time(row->ns_per_loop).text : NULL);
}

static void value_cells(struct table *table, const struct ebprof_row *row) {
    table_count(table, "calls", row->times.count);
    table_cell(table, "sum",
               short_format(fabs(row->value_sum) < 1e15 ? "%.0f" : "%.6g", row->value_sum).text);
    table_cell(table, "mean", in_amount(row->value_mean).text);
    table_cell(table, "share", in_percent(row->value_percent).text);
    table_cell(table, "per second", in_amount(row->value_per_second).text);
    table_cell(table, "per busy second",
               row->total_ns ? in_amount(per_second(row->value_sum, row->total_ns)).text : "-");
    table_spare(table, 1);
}

static void add_parts(struct table *table, const struct ebprof_row *row,
                      void (*cells)(struct table *, const struct ebprof_row *)) {
    struct output *output = table->output;
    struct ranking ranking = rank_rows(output, &row->categories, output->options->sort);
    size_t limit = text_limit(output, PARTS_IN_REPORT, PARTS_IN_SUMMARY), active = 0;
    list_each (item, &ranking) {
        if (!row_is_active(item->row) || ++active > limit)
            continue;
        cells(table, item->row);
        text_row_name(table, 2, item->row, *item->row->name ? NULL : "empty");
    }
    text_note_rest(table, counter_rise(limit, active), "categories");
    list_free(&ranking);
}

static void add_loops(struct table *table, const struct ebprof_row *row, const char *kind) {
    loop_cells(table, row);
    text_marked_name(table, 0, row, kind);
    if (!table->output->profile->interval && row->root_elapsed_percent >= 1)
        add_parts(table, row, loop_cells);
}

static void add_values(struct table *table, const struct ebprof_row *row, const char *kind) {
    value_cells(table, row);
    text_marked_name(table, 0, row, kind);
    add_parts(table, row, value_cells);
}

static void add_categories(struct table *table, const struct ebprof_row *row, const char *kind) {
    text_time_cells(table, row);
    text_marked_name(table, 0, row, kind);
    add_parts(table, row, text_time_cells);
}

static void share_cells(struct table *table, uint64_t calls, uint64_t total_ns, uint64_t self_ns,
                        const struct ebprof_row *row) {
    table_count(table, "calls", calls);
    table_cell(table, "total", in_time((double)total_ns).text);
    table_cell(table, "self", in_time((double)self_ns).text);
    table_cell(table, "share",
               in_percent(percent_of((double)total_ns, (double)row->total_ns)).text);
}

static bool spans_cgroups(const struct ebprof_row *row) {
    list_each (share, &row->processes)
        if (strcmp((*share)->cgroup ?: "", row->processes.items[0]->cgroup ?: "") != 0)
            return true;
    return false;
}

static void add_processes(struct table *table, const struct ebprof_row *row, const char *kind) {
    share_cells(table, row->times.count, row->total_ns, row->self_ns, row);
    text_marked_name(table, 0, row, kind);
    size_t limit = text_limit(table->output, PARTS_IN_REPORT, PARTS_IN_SUMMARY);
    bool with_cgroups = spans_cgroups(row);
    for (size_t i = 0; i < row->processes.count && i < limit; i++) {
        const struct ebprof_share *share = row->processes.items[i];
        share_cells(table, share->calls, share->total_ns, share->self_ns, row);
        table_name(table, 2, share->comm, short_format(" (%d)", share->pid).text);
        if (with_cgroups && share->cgroup)
            table_note(table, "in %s", share->cgroup);
    }
    text_note_rest(table, counter_rise(limit, row->processes.count), "processes");
}

static void add_list(struct table *table, const struct detail *detail, const void *list,
                     const char *kind) {
    struct output *output = table->output;
    struct ranking ranking = rank_rows(output, list, output->options->sort);
    size_t limit = text_limit(output, ROWS_IN_REPORT, ROWS_IN_SUMMARY), fitting = 0;
    list_each (item, &ranking)
        if (detail->applies(item->row) && ++fitting <= limit)
            detail->add(table, item->row, kind);
    text_note_rest(table, counter_rise(limit, fitting), "rows");
    list_free(&ranking);
}

// Fills the table, and returns whether it has rows.
static bool fill(struct table *table, const struct detail *detail) {
    const struct ebprof_profile *profile = table->output->profile;
    add_list(table, detail, &profile->functions, NULL);
    add_list(table, detail, &profile->groups, " (group)");
    add_list(table, detail, &profile->spans, " (span)");
    return table->rows.count > 0;
}

static void write_loops(struct output *output) {
    static const struct detail loops = {row_was_called, add_loops, NULL};
    const struct ebprof_profile *profile = output->profile;
    const struct ebprof_row *root = profile_root(profile);
    struct table table = {.output = output};
    if (output->looped && fill(&table, &loops))
        text_title(output,
                   "Per loop, over %s%" PRIu64 " calls of %s%s%s:", root->throttled ? "about " : "",
                   row_true_calls(root), output_name(output, root->name),
                   profile_is_throttled(profile) ? " (~ from estimates)" : "",
                   root->unfinished ? ", with the calls of loops that have not ended" : "");
    else if (profile->root && !profile->interval)
        text_title(output, "No figures per loop: no call of the root, %s, was measured.",
                   profile->root);
    table_end(&table, "name");
}

void text_write_causes(struct output *output) {
    static const struct detail causes = {has_causes, add_causes, "Time by cause:"};
    struct table table = {.output = output};
    if (fill(&table, &causes))
        text_title(output, "%s", causes.heading);
    table_end(&table, "name");
}

void text_write_detail(struct output *output) {
    static const struct detail details[] = {
        {has_categories, add_categories, "By category:"},
        {has_value, add_values, "Values:"},
        {has_processes, add_processes, "By process:"},
    };
    write_loops(output);
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        struct table table = {.output = output};
        if (fill(&table, &details[i]))
            text_title(output, "%s", details[i].heading);
        table_end(&table, "name");
    }
}
