// CSV (RFC 4180): one table, whose `kind` column tells functions from the rest.
#include "format/csv.h"

#include <string.h>

#include "model/causes.h"
#include "model/profile.h"

// Under their keys in the JSON report, where they have one.
static const char *const row_columns[] = {
    "name",
    "object",
    "calls",
    "unfinished",
    "untimed",
    "min_ns",
    "median_ns",
    "mean_ns",
    "p90_ns",
    "p99_ns",
    "max_ns",
    "last_ns",
    "total_ns",
    "self_ns",
    "percent",
    "wall_percent",
    "warmup_calls",
    "slow_calls",
    "root_percent",
    "calls_per_loop",
    "ns_per_loop",
    "value_sum",
    "value_mean",
    "value_percent",
    "value_per_second",
    "throttled",
    "estimated_calls",
    "too_short",
    "probe_cost_ns",
    "kind",
    "parent",
    "key",
    "lost",
};

static const char *const heap_columns[] = {
    "allocator",   "allocations", "frees",      "allocated_bytes", "live_bytes",
    "live_blocks", "peak_bytes",  "mean_bytes", "unknown_frees",   "failed",
    "short_lived", "mean_age_ns", "growing",    "stack",
};

// These come last, so that the columns above keep their places.
static const char *const later_columns[] = {"uncertainty_ns", "sampled_ns"};

// With causes or samples, these follow. The first are in the order of enum ebprof_cause.
static const char *const cause_columns[] = {
    "cpu_ns",   "cpu_queue_ns", "lock_ns",  "disk_ns",       "io_ns",
    "sleep_ns", "suspended_ns", "other_ns", "sampled_stack",
};

static const char *const loop_columns[] = {"parallelism", "root_elapsed_percent",
                                           "elapsed_ns_per_loop"};

static const char *const part_columns[] = {"label", "mean_lifetime_ns", "max_lifetime_ns"};
static const char *const process_columns[] = {"cgroup"};

static bool is_number(const char *text) {
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")];
}

// Spreadsheets in East Asian locales take the full-width signs too.
static bool begins_formula(const char *text, const char *ignored) {
    static const char *const signs[] = {"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
    text += strspn(text, ignored);
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (text_starts_with(text, signs[i]))
            return true;
    return false;
}

// A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first. Where the
// locale's separator is a semicolon, a cell begins after each one, whatever our quotes say.
static void put_text(struct output *output, const char *text) {
    char *shown = text_printable(text);
    output->failed |= !shown;
    bool formula = begins_formula(text, " ") && !is_number(text);
    bool quoted = formula || strpbrk(text, ",;\" ");
    fputs(formula ? "\"'" : quoted ? "\"" : "", output->stream);
    for (const char *c = shown; c && *c; c++) {
        fputc(*c, output->stream);
        if (*c == '"')
            fputc('"', output->stream);
        else if (*c == ';' && begins_formula(c + 1, " \""))
            fputc('\'', output->stream);
    }
    fputs(quoted ? "\"" : "", output->stream);
    free(shown);
}

static void put_cell(struct output *output, json_t *value) {
    if (json_is_string(value))
        put_text(output, json_string_value(value));
    else if (json_is_real(value))
        fprintf(output->stream, "%.15g", json_real_value(value));
    else if (value && !json_is_null(value))
        json_put(output, json_incref(value));
}

void csv_put_record(struct output *output, const char *const *columns, size_t count,
                    const json_t *record) {
    for (size_t i = 0; i < count; i++) {
        if (record)
            put_cell(output, json_object_get(record, columns[i]));
        else
            fputs(columns[i], output->stream);
        fputs(i + 1 < count ? "," : "\r\n", output->stream);
    }
}

// Without a record, the header.
static void put_columns(struct output *output, const json_t *record) {
    enum { MOST_COLUMNS = 128 };
    const struct ebprof_heap *heap = output->profile->heap;
    const struct {
        const char *const *names;
        size_t count;
        bool shown;
    } groups[] = {
        {row_columns, COUNT_OF(row_columns), true},
        {heap_columns, COUNT_OF(heap_columns), heap},
        {later_columns, COUNT_OF(later_columns), true},
        {cause_columns, COUNT_OF(cause_columns), output->with_causes},
        {loop_columns, COUNT_OF(loop_columns), output->profile->root},
        {part_columns, COUNT_OF(part_columns),
         heap && (heap->labels.count || heap->categories.count)},
        {process_columns, COUNT_OF(process_columns), output->profile->targets.count > 1},
    };
    const char *columns[MOST_COLUMNS];
    size_t count = 0;
    for (size_t group = 0; group < COUNT_OF(groups); group++)
        for (size_t i = 0; groups[group].shown && i < groups[group].count; i++)
            columns[count++] = groups[group].names[i];
    csv_put_record(output, columns, count, record);
}

// Frees the record.
static void put_record(struct output *output, const char *kind, json_t *record) {
    record = with_member(record, "kind", json_string(kind));
    each_cause (cause) {
        json_t *ns = json_object_get(json_object_get(record, "causes"), cause_name(cause));
        if (ns)
            record = with_member(record, cause_columns[cause], json_incref(ns));
    }
    output->failed |= !record;
    if (record)
        put_columns(output, record);
    json_decref(record);
}

// A part is named "row[key]", so that no name stands for two lines.
static void put_part(struct output *output, const char *kind, const struct ebprof_row *row,
                     const char *key, json_t *record) {
    record =
        with_member(record, "name", text_to_json(output_format(output, "%s[%s]", row->name, key)));
    record = with_member(record, "object", text_to_json(row->object));
    record = with_member(record, "parent", text_to_json(row->name));
    put_record(output, kind, with_member(record, "key", text_to_json(key)));
}

// Shares of a row, and its allocations, are partial if it is.
static void put_share(struct output *output, const char *kind, const struct ebprof_row *row,
                      const char *key, json_t *record) {
    put_part(output, kind, row, key,
             with_member(record, "throttled", json_boolean(row->throttled)));
}

static void put_rows(struct output *output, const char *kind, const void *list) {
    struct ranking ranking = rank_rows(output, list, output->options->sort);
    for (size_t i = 0; i < ranking.count && i < (output->options->top ?: SIZE_MAX); i++) {
        const struct ebprof_row *row = ranking.items[i].row;
        put_record(output, kind, summary_to_json(output, &row_layout, row));
        list_each (category, &row->categories)
            put_part(output, "category", row, (*category)->name,
                     summary_to_json(output, &row_layout, *category));
        list_each (share, &row->processes)
            put_share(output, "process", row,
                      output_format(output, "%d %s", (*share)->pid, (*share)->comm ?: ""),
                      summary_to_json(output, &share_layout, *share));
    }
    list_free(&ranking);
}

static json_t *stack_to_cell(const struct ebprof_stack *stack) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    for (size_t i = 0; i < stack->frames.count; i++)
        fprintf(stream, "%s%s", i ? " < " : "", stack->frames.items[i]->function);
    bool whole = !ferror(stream);
    json_t *cell = fclose(stream) == 0 && whole && text ? text_to_json(text) : NULL;
    free(text);
    return cell;
}

static void put_site(struct output *output, const struct ebprof_heap_site *site) {
    const char *name = stack_leading_function(&site->stack);
    json_t *record =
        with_member(summary_to_json(output, &site_layout, site), "name", text_to_json(name));
    put_record(output, "site", with_member(record, "stack", stack_to_cell(&site->stack)));
}

static void put_sample(struct output *output, const struct ebprof_sample *sample) {
    const char *name = stack_leading_function(&sample->stack);
    json_t *record = with_member(json_object(), "name", text_to_json(name));
    record = with_member(record, "parent", text_to_json(sample->function));
    record = with_member(record, "key", json_string(cause_name(sample->cause)));
    record = with_member(record, cause_columns[sample->cause], count_to_json(sample->ns));
    put_record(output, "sample",
               with_member(record, "sampled_stack", stack_to_cell(&sample->stack)));
}

static void put_heap_part(struct output *output, const struct ebprof_heap_part *part) {
    const char *parent = part->function ?: part->allocator ?: "";
    json_t *record =
        summary_to_json(output, part->function ? &heap_category_layout : &heap_label_layout, part);
    record = with_member(record, "name",
                         text_to_json(output_format(output, "%s[%s]", parent, part->key)));
    record = with_member(record, "parent", text_to_json(parent));
    put_record(output, part->function ? "allocated_in_category" : "label",
               with_member(record, "key", text_to_json(part->key)));
}

static void put_heap(struct output *output, const struct ebprof_heap *heap) {
    json_t *summary = summary_to_json(output, &heap_layout, heap);
    put_record(output, "heap", with_member(summary, "name", json_string("(heap)")));
    list_each (allocator, &heap->allocators)
        put_record(output, "allocator", summary_to_json(output, &allocator_layout, *allocator));
    put_rows(output, "allocator_function", &heap->latencies);
    list_each (item, &heap->functions)
        put_share(output, "allocated_inside", output->profile->functions.items[(*item)->function],
                  "heap", summary_to_json(output, &heap_function_layout, *item));
    for (size_t i = 0; i < heap->labels.count && i < (output->options->top ?: SIZE_MAX); i++)
        put_heap_part(output, heap->labels.items[i]);
    for (size_t i = 0; i < heap->categories.count && i < (output->options->top ?: SIZE_MAX); i++)
        put_heap_part(output, heap->categories.items[i]);
    for (size_t i = 0; i < heap->sites.count && i < (output->options->top ?: SIZE_MAX); i++)
        put_site(output, heap->sites.items[i]);
}

void csv_write(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    put_columns(output, NULL);
    put_rows(output, "function", &profile->functions);
    put_rows(output, "group", &profile->groups);
    put_rows(output, "span", &profile->spans);
    if (profile->heap)
        put_heap(output, profile->heap);
    for (size_t i = 0; i < profile->samples.count && i < (output->options->top ?: SIZE_MAX); i++)
        put_sample(output, profile->samples.items[i]);
    list_each (loss, &profile->lost) {
        json_t *record = with_member(json_object(), "name", text_to_json((*loss)->reason));
        put_record(output, "lost", with_member(record, "lost", count_to_json((*loss)->count)));
    }
}
