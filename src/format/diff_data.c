// A comparison for programs: JSON and CSV.
#include "base/text.h"
#include "format/csv.h"
#include "format/diff.h"

const char *verdict_name(enum verdict verdict, bool of_time) {
    static const char *const names[] = {"slower", "faster", "new", "gone", "unsure", "same"};
    if (!of_time && verdict <= VERDICT_BETTER)
        return verdict == VERDICT_WORSE ? "bigger" : "smaller";
    return names[verdict];
}

const char *shift_name(size_t shift) {
    static const char *const names[SHIFT_COUNT] = {"median", "p90", "p99"};
    return names[shift];
}

char *change_name(const struct row_change *change) {
    const char *name = changed_row(change)->name;
    return change->parent ? text_format("%s[%s]", change->parent->name, name)
                          : text_format("%s", name);
}

static json_t *with_keyed(json_t *object, const char *start, const char *end, json_t *value) {
    char key[40];
    snprintf(key, sizeof key, "%s_%s", start, end);
    return with_member(object, key, value);
}

static json_t *with_side(json_t *object, const char *side, const struct ebprof_row *row) {
    bool called = row && row->times.count > 0;
    object = with_keyed(object, side, "calls", row ? count_to_json(row->times.count) : json_null());
    object = with_keyed(object, side, "throttled", json_boolean(row && row->throttled));
    object = with_keyed(object, side, "total_ns", row ? count_to_json(row->total_ns) : json_null());
    object = with_keyed(object, side, "mean_ns", called ? real_to_json(row->mean_ns) : json_null());
    object =
        with_keyed(object, side, "median_ns", called ? count_to_json(row->median_ns) : json_null());
    object = with_keyed(object, side, "p90_ns", called ? count_to_json(row->p90_ns) : json_null());
    return with_keyed(object, side, "p99_ns", called ? count_to_json(row->p99_ns) : json_null());
}

static bool was_compared(const struct row_change *change) {
    return change->before && change->after && change->before->times.count &&
           change->after->times.count;
}

static json_t *row_to_json(const struct row_change *change) {
    const struct ebprof_row *row = changed_row(change), *parent = change->parent;
    char *name = change_name(change);
    json_t *object = with_member(json_object(), "name", name ? text_to_json(name) : NULL);
    free(name);
    object = with_member(object, "object", text_to_json((parent ?: row)->object));
    object = with_member(object, "parent", text_to_json(parent ? parent->name : NULL));
    object = with_member(object, "key", text_to_json(parent ? row->name : NULL));
    object = with_member(object, "kind", json_string(change->kind));
    object = with_member(object, "verdict", json_string(verdict_name(change->verdict, true)));
    object = with_member(object, "regression", json_boolean(change->regression));
    bool compared = was_compared(change);
    object = with_member(object, "figure",
                         compared ? json_string(shift_name(change->deciding)) : json_null());
    object = with_member(object, "change_percent",
                         compared ? real_to_json(change->shifts[change->deciding].percent)
                                  : json_null());
    return with_side(with_side(object, "old", change->before), "new", change->after);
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
    json_t *stack = json_array();
    list_each (frame, &change->site->stack.frames)
        stack = with_item(stack, text_to_json((*frame)->function));
    json_t *object = with_member(json_object(), "allocator", text_to_json(change->site->allocator));
    object = with_member(object, "old_live_bytes", real_to_json(change->live_before));
    object = with_member(object, "new_live_bytes", real_to_json(change->live_after));
    object = with_member(object, "old_allocated_bytes", real_to_json(change->allocated_before));
    object = with_member(object, "new_allocated_bytes", real_to_json(change->allocated_after));
    return with_member(object, "stack", stack);
}

void diff_write_json(struct output *output, const struct diff *diff) {
    json_t *rows = json_array(), *heap = json_array(), *sites = json_array();
    json_t *warnings = json_array();
    list_each (change, &diff->rows)
        rows = with_item(rows, row_to_json(change));
    list_each (change, &diff->heap)
        heap = with_item(heap, heap_to_json(change));
    list_each (change, &diff->sites)
        sites = with_item(sites, site_to_json(change));
    list_each (caution, &diff->cautions)
        warnings = with_item(warnings, json_string(*caution));
    json_t *report = json_pack("{sssisi}", "format", "ebprof-diff", "version", 1, "regressions",
                               diff->regressions);
    report = with_member(with_member(report, "rows", rows), "heap", heap);
    json_put(output, with_member(with_member(report, "sites", sites), "warnings", warnings));
    fputc('\n', output->stream);
}

// Frees the record.
static void put_change(struct output *output, json_t *record, bool header) {
    static const char *const columns[] = {
        "name",          "object",         "kind",          "verdict",      "regression",
        "figure",        "change_percent", "old_calls",     "new_calls",    "old_median_ns",
        "new_median_ns", "old_mean_ns",    "new_mean_ns",   "old_p90_ns",   "new_p90_ns",
        "old_p99_ns",    "new_p99_ns",     "old_total_ns",  "new_total_ns", "old",
        "new",           "old_throttled",  "new_throttled", "parent",       "key",
    };
    if (record || header)
        csv_put_record(output, columns, COUNT_OF(columns), record);
    else
        output->failed = true;
    json_decref(record);
}

void diff_write_csv(struct output *output, const struct diff *diff) {
    put_change(output, NULL, true);
    for (size_t i = 0; i < diff->rows.count && i < (output->options->top ?: SIZE_MAX); i++)
        put_change(output, row_to_json(&diff->rows.items[i]), false);
    list_each (change, &diff->heap)
        put_change(output, heap_to_json(change), false);
}
