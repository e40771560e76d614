// The text report's sampled stacks, under their causes: of each probed row, and outside them all.
#include <string.h>

#include "base/counter.h"
#include "format/places.h"
#include "format/text.h"
#include "model/causes.h"
#include "model/layout.h"
#include "model/profile.h"

enum {
    ROWS_IN_REPORT = 5,
    ROWS_IN_SUMMARY = 2,
    STACKS_IN_ROW = 3,
    STACKS_OUTSIDE = 6,
    STACKS_IN_SUMMARY = 5,
    MOST_FRAMES = 14,
    LEAST_ROW_PERCENT = 10, // Of the largest row's time.
    LEAST_PERCENT = 1,      // Less is shown only with --top.
};

static void time_cells(struct table *table, uint64_t ns, uint64_t whole_ns) {
    table_cell(table, "time", in_time((double)ns).text);
    table_cell(table, "share", in_percent(percent_of((double)ns, (double)whole_ns)).text);
}

static bool matters(const struct output *output, uint64_t ns, uint64_t whole_ns) {
    return ns > 0 && (text_wants_all(output) || ns >= whole_ns / 100 * LEAST_PERCENT);
}

// The longest stacks of one cause. The first is shown however short it is.
static void add_stacks(struct table *table, const struct places *places, enum ebprof_cause cause,
                       uint64_t whole_ns, size_t most) {
    // Where a thread was as it lost its CPU is mostly chance.
    most = cause == EBPROF_CAUSE_CPU_QUEUE ? 1 : most;
    size_t shown = 0, rest = 0, limit = text_brief_limit(table->output, most, most);
    uint64_t rest_ns = 0;
    list_each (place, &places->list) {
        if (place->cause != cause)
            continue;
        if (shown == limit || (shown > 0 && !matters(table->output, place->ns, whole_ns))) {
            rest++;
            counter_add(&rest_ns, place->ns);
            continue;
        }
        shown++;
        time_cells(table, place->ns, whole_ns);
        if (cause == EBPROF_CAUSE_CPU_QUEUE)
            table_name(table, 2, place_brief(table->output, place), NULL);
        else
            place_write(table, place, 2, MOST_FRAMES);
    }
    if (!matters(table->output, rest_ns, whole_ns))
        return;
    time_cells(table, rest_ns, whole_ns);
    table_name(table, 2, short_format("(%zu more stack%s)", rest, rest == 1 ? "" : "s").text, NULL);
}

// A line for each of the longest, whatever their causes. Waits for a CPU would crowd out the rest.
static void add_briefs(struct table *table, const struct places *places) {
    uint64_t whole_ns = causes_sum(places->causes);
    size_t left = text_brief_limit(table->output, STACKS_IN_SUMMARY, STACKS_IN_SUMMARY);
    list_each (place, &places->list) {
        if (place->cause == EBPROF_CAUSE_CPU_QUEUE)
            continue;
        if (left-- == 0 || !matters(table->output, place->ns, whole_ns))
            break;
        time_cells(table, place->ns, whole_ns);
        table_cell(table, "cause", cause_name(place->cause));
        table_name(table, 0, place_brief(table->output, place), NULL);
    }
}

// A row's causes include its probed callees', whose stacks are their own.
static void write_row(struct output *output, const char *name, const struct ebprof_row *row) {
    struct places places = {.output = output};
    list_each (sample, &output->profile->samples)
        if ((*sample)->function && strcmp((*sample)->function, name) == 0)
            places_add(&places, place_of_sample(*sample));
    places_rank(&places);
    bool has_callees = row && row->self_ns < row->total_ns;
    // Waits in a call that has not returned are sampled, but are not in the row yet.
    bool exact = row && row->has_causes && !has_callees && !row->unfinished && row->total_ns > 0;
    // So are those in a probe's trap. Then the stacks would have more than their cause.
    each_cause (cause)
        exact = exact && places.causes[cause] <= row->causes[cause] + row->total_ns / 20;
    const uint64_t *causes = exact ? row->causes : places.causes;
    uint64_t whole_ns = causes_sum(causes);
    struct table table = {.output = output};
    enum ebprof_cause order[EBPROF_CAUSES];
    size_t used = output->profile->interval ? 0 : causes_rank(causes, order);
    for (size_t i = 0; i < used && matters(output, causes[order[i]], whole_ns); i++) {
        time_cells(&table, causes[order[i]], whole_ns);
        table_name(&table, 0, cause_name(order[i]), text_cause_meaning(order[i]));
        add_stacks(&table, &places, order[i], whole_ns, STACKS_IN_ROW);
    }
    if (output->profile->interval)
        add_briefs(&table, &places);
    if (table.rows.count > 0)
        text_title(output, "Inside %.200s%s:", output_name(output, name),
                   has_callees ? ", less the probed functions that it calls" : "");
    table_end(&table, output->profile->interval ? "stack" : "cause, and its stacks");
    list_free(&places.list);
}

// NULL unless just one row has the name.
static const struct ebprof_row *only_row_named(const struct ebprof_profile *profile,
                                               const char *name) {
    const struct ebprof_row *found = NULL;
    size_t count = 0;
    const struct pointers lists[] = {pointers_at(&profile->functions),
                                     pointers_at(&profile->spans)};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        list_each (item, &lists[i]) {
            const struct ebprof_row *row = *item;
            if (row_is_active(row) && strcmp(row->name, name) == 0) {
                found = row;
                count++;
            }
        }
    }
    return count == 1 ? found : NULL;
}

struct sampled_row {
    const char *name;
    uint64_t ns;
};

static int compare_sampled_rows(const void *left, const void *right) {
    const struct sampled_row *a = left, *b = right;
    return ORDER_OF(b->ns, a->ns) ?: name_compare(a->name, b->name);
}

void text_write_stacks_inside(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    LIST(struct sampled_row) rows = {0};
    struct lookup known = {0};
    list_each (sample, &profile->samples) {
        if (!(*sample)->function)
            continue;
        lookup_key_text(&known, (*sample)->function);
        size_t place = lookup_place(&known, rows.count);
        if (place < rows.count)
            counter_add(&rows.items[place].ns, (*sample)->ns);
        else
            output->failed |=
                !list_push(&rows, (struct sampled_row){(*sample)->function, (*sample)->ns});
    }
    output->failed |= !lookup_end(&known);
    list_sort(&rows, compare_sampled_rows);
    size_t shown =
        counter_min(rows.count, text_brief_limit(output, ROWS_IN_REPORT, ROWS_IN_SUMMARY));
    while (shown > 1 && !text_wants_all(output) &&
           rows.items[shown - 1].ns < rows.items[0].ns / 100 * LEAST_ROW_PERCENT)
        shown--;
    for (size_t i = 0; i < shown; i++)
        write_row(output, rows.items[i].name, only_row_named(profile, rows.items[i].name));
    if (shown < rows.count && !profile->interval)
        put_line(output, "... and the stacks of %zu more row%s (--top N shows more)",
                 rows.count - shown, rows.count - shown == 1 ? "" : "s");
    list_free(&rows);
}

static struct places places_outside(struct output *output, bool running) {
    struct places places = {.output = output};
    list_each (sample, &output->profile->samples)
        if (!(*sample)->function && ((*sample)->cause == EBPROF_CAUSE_CPU) == running)
            places_add(&places, place_of_sample(*sample));
    places_rank(&places);
    return places;
}

static const char *outside_calls(const struct ebprof_profile *profile) {
    return profile->functions.count || profile->spans.count ? " outside any probed call" : "";
}

static void write_running_outside(struct output *output) {
    struct places places = places_outside(output, true);
    struct table table = {.output = output};
    add_stacks(&table, &places, EBPROF_CAUSE_CPU, causes_sum(places.causes), STACKS_IN_ROW);
    if (table.rows.count > 0)
        text_title(output, "The busiest stacks%s:", outside_calls(output->profile));
    table_end(&table, "stack");
    list_free(&places.list);
}

// In the order of the causes, in which locks and disks come before the usual ways to be idle.
static void write_waits_outside(struct output *output) {
    struct places places = places_outside(output, false);
    struct table table = {.output = output};
    uint64_t whole_ns = causes_sum(places.causes);
    each_cause (cause) {
        if (output->profile->interval || places.causes[cause] == 0)
            continue;
        table_cell(&table, "time", in_time((double)places.causes[cause]).text);
        table_cell(&table, "share", NULL);
        table_name(&table, 0, cause_name(cause), text_cause_meaning(cause));
        if (matters(output, places.causes[cause],
                    counter_min(whole_ns, output->profile->duration_ns)))
            add_stacks(&table, &places, cause, places.causes[cause], STACKS_OUTSIDE);
    }
    if (output->profile->interval)
        add_briefs(&table, &places);
    if (table.rows.count > 0)
        text_title(output, "Waits%s, summed over threads, which may have had nothing to do:",
                   outside_calls(output->profile));
    table_end(&table, output->profile->interval ? "stack" : "cause, and its stacks");
    list_free(&places.list);
}

void text_write_stacks_outside(struct output *output) {
    if (!output->profile->interval)
        write_running_outside(output);
    write_waits_outside(output);
}
