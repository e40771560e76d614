// A comparison for programs: JSON and CSV.
#include <math.h>

#include "format/csv.h"
#include "format/diff.h"
#include "model/causes.h"
#include "model/profile.h"

const char *verdict_name(enum verdict verdict, bool of_time) {
    static const char *const names[] = {"slower", "faster", "new", "gone", "unsure", "same"};
    if (!of_time && verdict <= VERDICT_BETTER)
        return verdict == VERDICT_WORSE ? "bigger" : "smaller";
    return names[verdict];
}

const char *change_name(struct output *output, const struct row_change *change) {
    const char *name = changed_row(change)->name;
    return change->parent
               ? output_format(output, "%s[%s]", output_name(output, change->parent->name), name)
               : name;
}

// Some keys of a row, each with "old_" or "new_" in front. The row may be NULL.
static json_t *with_side(struct output *output, json_t *object, const char *side,
                         const struct ebprof_row *row) {
    static const char *const keys[] = {"calls",     "throttled", "total_ns", "mean_ns",
                                       "median_ns", "p90_ns",    "p99_ns",   "uncertainty_ns"};
    json_t *summary =
        row ? summary_to_json(output, &row_layout, row) : json_pack("{sb}", "throttled", false);
    output->failed |= !summary;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        object = with_member(object, short_format("%s_%s", side, keys[i]).text,
                             json_incref(json_object_get(summary, keys[i])) ?: json_null());
    json_decref(summary);
    return object;
}

static json_t *row_to_json(struct output *output, const struct row_change *change) {
    static const char *const shifts[SHIFT_COUNT] = {"median", "p90", "p99"};
    const struct ebprof_row *row = changed_row(change), *parent = change->parent;
    json_t *object = with_member(json_object(), "name", text_to_json(change_name(output, change)));
    object = with_member(object, "object", text_to_json((parent ?: row)->object));
    object = with_member(object, "parent", text_to_json(parent ? parent->name : NULL));
    object = with_member(object, "key", text_to_json(parent ? row->name : NULL));
    object = with_member(object, "kind", json_string(change->kind));
    object = with_member(object, "verdict", json_string(verdict_name(change->verdict, true)));
    object = with_member(object, "regression", json_boolean(change->regression));
    bool compared = row_was_called(change->before) && row_was_called(change->after);
    object = with_member(object, "figure",
                         compared ? json_string(shifts[change->deciding]) : json_null());
    object = with_member(object, "change_percent",
                         compared ? real_to_json(change->shifts[change->deciding].percent)
                                  : json_null());
    bool moved = change->has_cause;
    object = with_member(object, "cause", text_to_json(moved ? cause_name(change->cause) : NULL));
    object =
        with_member(object, "old_cause_ns", real_to_json(moved ? change->cause_before_ns : NAN));
    object =
        with_member(object, "new_cause_ns", real_to_json(moved ? change->cause_after_ns : NAN));
    return with_side(output, with_side(output, object, "old", change->before), "new",
                     change->after);
}

static json_t *heap_to_json(const struct heap_change *change) {
    const struct shift *shift = &change->shift;
    json_t *object = with_member(json_object(), "name",
                                 text_to_json(change->allocator ? change->allocator : "heap"));
    object = with_member(object, "kind", json_string(change->allocator ? "allocator" : "heap"));
    object = with_member(object, "verdict", json_string(verdict_name(shift->verdict, false)));
    object = with_member(object, "regression", json_boolean(shift->regression));
    object = with_member(object, "figure", json_string(change->key));
    object = with_member(object, "change_percent", real_to_json(shift->percent));
    object = with_member(object, "old", real_to_json(shift->before));
    return with_member(object, "new", real_to_json(shift->after));
}

static json_t *site_to_json(const struct site_change *change) {
    json_t *object = with_member(json_object(), "allocator", text_to_json(change->site->allocator));
    object = with_member(object, "label", text_to_json(change->site->label));
    object = with_member(object, "old_live_bytes", real_to_json(change->live_before));
    object = with_member(object, "new_live_bytes", real_to_json(change->live_after));
    object = with_member(object, "old_allocated_bytes", real_to_json(change->allocated_before));
    object = with_member(object, "new_allocated_bytes", real_to_json(change->allocated_after));
    return with_member(object, "stack", stack_to_json(&change->site->stack));
}

void diff_write_json(struct output *output) {
    const struct diff *diff = output->diff;
    json_t *rows = json_array(), *heap = json_array(), *sites = json_array();
    json_t *warnings = json_array();
    list_each (change, &diff->rows)
        rows = with_item(rows, row_to_json(output, change));
    list_each (change, &diff->heap)
        heap = with_item(heap, heap_to_json(change));
    list_each (change, &diff->sites)
        sites = with_item(sites, site_to_json(change));
    list_each (warning, &diff->warnings)
        warnings = with_item(warnings, json_string(*warning));
    json_t *report = json_pack("{sssisi}", "format", "ebprof-diff", "version", 1, "regressions",
                               diff->regressions);
    report = with_member(with_member(report, "rows", rows), "heap", heap);
    json_put(output, with_member(with_member(report, "sites", sites), "warnings", warnings));
    fputc('\n', output->stream);
}

// Frees the record.
static void put_change(struct output *output, json_t *record, bool header) {
    static const char *const columns[] = {
        "name",
        "object",
        "kind",
        "verdict",
        "regression",
        "figure",
        "change_percent",
        "old_calls",
        "new_calls",
        "old_median_ns",
        "new_median_ns",
        "old_mean_ns",
        "new_mean_ns",
        "old_p90_ns",
        "new_p90_ns",
        "old_p99_ns",
        "new_p99_ns",
        "old_total_ns",
        "new_total_ns",
        "old",
        "new",
        "old_throttled",
        "new_throttled",
        "parent",
        "key",
        "old_uncertainty_ns",
        "new_uncertainty_ns",
        "cause",
        "old_cause_ns",
        "new_cause_ns",
    };
    output->failed |= !record && !header;
    csv_put_record(output, columns, COUNT_OF(columns), record);
    json_decref(record);
}

void diff_write_csv(struct output *output) {
    const struct diff *diff = output->diff;
    put_change(output, NULL, true);
    for (size_t i = 0; i < diff->rows.count && i < (output->options->top ?: SIZE_MAX); i++)
        put_change(output, row_to_json(output, &diff->rows.items[i]), false);
    list_each (change, &diff->heap)
        put_change(output, heap_to_json(change), false);
}
