// The JSON report, and its one-line summary.
#include "format/json.h"

#include <inttypes.h>

#include "base/counter.h"
#include "model/causes.h"
#include "model/histogram.h"
#include "model/profile.h"

// With more functions than this, an interval's summary leaves out those that were idle.
enum { MOST_IDLE_IN_SUMMARY = 100 };

struct encoder {
    struct output *output;
    bool summary;
    struct ebprof_profile view; // The profile, with its rows in a table's order.
    size_t *places;             // Where each function stands in the view; NULL without a view.
};

json_t *text_to_json(const char *text) {
    if (!text)
        return json_null();
    json_t *valid = json_string(text);
    if (valid)
        return valid;
    char *mended = malloc(strlen(text) * strlen("\\xNN") + 1), *end = mended;
    if (!mended)
        return NULL;
    while (*text) {
        uint32_t code_point;
        size_t length = text_decode_utf8(text, &code_point);
        end = length ? mempcpy(end, text, length) : end + sprintf(end, "\\x%02x", (uint8_t)*text);
        text += length ? length : 1;
    }
    valid = json_stringn(mended, (size_t)(end - mended));
    free(mended);
    return valid;
}

json_t *count_to_json(uint64_t count) {
    return count > INT64_MAX ? json_sprintf("%" PRIu64, count) : json_integer((json_int_t)count);
}

json_t *hex_to_json(uint64_t value) {
    return json_sprintf("0x%" PRIx64, value);
}

json_t *real_to_json(double value) {
    if (fabs(value) <= 0x1p53 && value == floor(value))
        return json_integer((json_int_t)value);
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *with_item(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *with_member(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *arguments_to_json(const struct ebprof_call *call) {
    json_t *array = json_array();
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++) {
        bool known = call->known_arguments >> i & 1;
        array = with_item(array, known ? hex_to_json(call->arguments[i]) : json_null());
    }
    return array;
}

json_t *stack_to_json(const struct ebprof_stack *stack) {
    json_t *names = json_array();
    list_each (frame, &stack->frames)
        names = with_item(names, text_to_json((*frame)->function));
    return names;
}

json_t *causes_to_json(const uint64_t *causes) {
    json_t *object = json_object();
    each_cause (cause)
        object = with_member(object, cause_name(cause), count_to_json(causes[cause]));
    return object;
}

static json_t *histogram_to_json(const struct ebprof_histogram *histogram) {
    json_t *buckets = json_array();
    list_each (bucket, &histogram->buckets) {
        json_t *pair = with_item(json_array(), count_to_json(bucket_floor(bucket->index)));
        buckets = with_item(buckets, with_item(pair, count_to_json(bucket->count)));
    }
    bool any = histogram->count > 0;
    uint64_t median = histogram_quantile(histogram, 0.5);
    json_t *object = with_member(json_object(), "count", count_to_json(histogram->count));
    object = with_member(object, "sum", count_to_json(histogram->sum));
    object = with_member(object, "min", any ? count_to_json(histogram->min) : json_null());
    object = with_member(object, "median", any ? count_to_json(median) : json_null());
    object = with_member(object, "max", any ? count_to_json(histogram->max) : json_null());
    return with_member(object, "buckets", buckets);
}

json_t *losses_to_json(const struct ebprof_profile *profile, bool advice) {
    json_t *object = json_object();
    list_each (loss, &profile->lost) {
        json_t *reason = text_to_json((*loss)->reason);
        object =
            with_member(object, json_string_value(reason),
                        advice ? text_to_json((*loss)->advice) : count_to_json((*loss)->count));
        json_decref(reason);
    }
    return object;
}

static json_t *record_to_json(const struct encoder *encoder, const struct layout *layout,
                              const void *record, json_t *object);

static json_t *list_to_json(const struct encoder *encoder, const struct field *field,
                            struct pointers list) {
    json_t *array = json_array();
    list_each (item, &list)
        array = with_item(array, field->layout
                                     ? record_to_json(encoder, field->layout, *item, json_object())
                                     : text_to_json(*item));
    return array;
}

static json_t *function_to_json(const struct encoder *encoder, size_t function, bool by_name) {
    const struct ebprof_profile *profile = encoder->output->profile;
    if (function >= profile->functions.count)
        return json_null();
    return by_name ? text_to_json(profile->functions.items[function]->name)
                   : count_to_json(encoder->places ? encoder->places[function] : function);
}

static json_t *member_to_json(const struct encoder *encoder, const struct field *field,
                              const void *member) {
    switch (field->type) {
    case FIELD_U64:
        return count_to_json(*(const uint64_t *)member);
    case FIELD_U32:
        return json_integer(*(const uint32_t *)member);
    case FIELD_INT:
        return json_integer(*(const int *)member);
    case FIELD_PARENT:
        return json_integer(*(const int64_t *)member);
    case FIELD_BOOL:
        return json_boolean(*(const bool *)member);
    case FIELD_REAL:
        return real_to_json(*(const double *)member);
    case FIELD_TEXT:
        return text_to_json(pointer_at(member));
    case FIELD_HEX:
        return hex_to_json(*(const uint64_t *)member);
    case FIELD_DIGITS:
        return json_sprintf("%" PRIu64, *(const uint64_t *)member);
    case FIELD_DATE:
        return json_string(in_date(*(const uint64_t *)member).text);
    case FIELD_FUNCTION:
    case FIELD_FUNCTION_NAME:
        return function_to_json(encoder, *(const size_t *)member, field->type != FIELD_FUNCTION);
    case FIELD_HISTOGRAM:
        return histogram_to_json(member);
    case FIELD_CAUSE:
        return json_string(cause_name(*(const enum ebprof_cause *)member));
    case FIELD_CAUSES:
        return causes_to_json(member);
    case FIELD_RECORD:
        if (!pointer_at(member))
            return json_null();
        return record_to_json(encoder, field->layout, pointer_at(member), json_object());
    case FIELD_TEXTS:
    case FIELD_RECORDS:
        return list_to_json(encoder, field, pointers_at(member));
    case FIELD_CALL_NAME:
        return text_to_json(call_name(encoder->output->profile, member));
    case FIELD_ARGUMENTS:
        return arguments_to_json(member);
    case FIELD_LOSS_COUNTS:
    case FIELD_LOSS_ADVICE:
        return losses_to_json(encoder->output->profile, field->type == FIELD_LOSS_ADVICE);
    }
    return NULL;
}

static bool is_left_out(const struct encoder *encoder, const struct walk *walk,
                        const char *record) {
    const struct field *field = walk->field;
    if (field->flags & DETAIL && encoder->summary)
        return true;
    if (!(field->flags & SPARSE))
        return false;
    if (field_is_list(field))
        return pointers_at(record + walk->offset).count == 0;
    if (field->type == FIELD_BOOL)
        return !*(const bool *)(record + walk->offset);
    return !pointer_at(record + walk->offset);
}

static json_t *field_to_json(const struct encoder *encoder, const struct walk *walk,
                             const void *record) {
    unsigned flags = walk->field->flags;
    if ((flags & IF_CALLED && ((const struct ebprof_row *)record)->times.count == 0) ||
        (flags & IF_LOOPED && !encoder->output->looped) ||
        (flags & IF_KNOWN && !((const bool *)record)[walk->field->known]))
        return json_null();
    return member_to_json(encoder, walk->field, (const char *)record + walk->offset);
}

static json_t *record_to_json(const struct encoder *encoder, const struct layout *layout,
                              const void *record, json_t *object) {
    for (struct walk walk = {.layout = layout}; object && walk_next(&walk);)
        if (!is_left_out(encoder, &walk, record))
            object = with_member(object, walk.field->key, field_to_json(encoder, &walk, record));
    return object;
}

json_t *summary_to_json(struct output *output, const struct layout *layout, const void *record) {
    struct encoder encoder = {.output = output, .summary = true};
    return record_to_json(&encoder, layout, record, json_object());
}

// Gives a list of the view an array of its own, in a table's order.
static void rank_view(struct encoder *encoder, void *list, size_t *places) {
    const struct ebprof_write_options *options = encoder->output->options;
    struct ranking ranking = rank_rows(encoder->output, list, options->sort);
    struct pointers ranked = {0};
    bool busy_only =
        encoder->summary && encoder->view.interval && ranking.count > MOST_IDLE_IN_SUMMARY;
    size_t most = encoder->summary && options->top ? options->top : SIZE_MAX;
    list_each (item, &ranking) {
        if (ranked.count == most || (busy_only && !row_is_active(item->row)))
            continue;
        if (places)
            places[item->place] = ranked.count;
        encoder->output->failed |= !list_push(&ranked, (void *)item->row);
    }
    memcpy(list, &ranked, sizeof ranked);
    list_free(&ranking);
}

void json_put(struct output *output, json_t *value) {
    size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII;
    if (!value || (json_dumpf(value, output->stream, flags) < 0 && !ferror(output->stream)))
        output->failed = true;
    json_decref(value);
}

// A line for each item, so that memory holds only one at a time, and grep finds whole rows.
static void stream_list(const struct encoder *encoder, const struct layout *layout,
                        struct pointers list, int indent) {
    FILE *stream = encoder->output->stream;
    for (size_t i = 0; i < list.count; i++) {
        fprintf(stream, "%c\n%*s", i ? ',' : '[', indent + 2, "");
        json_put(encoder->output, record_to_json(encoder, layout, list.items[i], json_object()));
    }
    fprintf(stream, "\n%*s]", indent, "");
}

static void stream_record(const struct encoder *encoder, const struct layout *layout,
                          const char *record, const char *opening, int indent) {
    FILE *stream = encoder->output->stream;
    const char *before = opening;
    for (struct walk walk = {.layout = layout}; walk_next(&walk);) {
        if (is_left_out(encoder, &walk, record))
            continue;
        const struct field *field = walk.field;
        const char *member = record + walk.offset;
        fprintf(stream, "%s\n%*s\"%s\": ", before, indent + 2, "", field->key);
        before = ",";
        if (field->type == FIELD_RECORD)
            stream_record(encoder, field->layout, pointer_at(member), "{", indent + 2);
        else if (field->type == FIELD_RECORDS && pointers_at(member).count > 0)
            stream_list(encoder, field->layout, pointers_at(member), indent + 2);
        else
            json_put(encoder->output, field_to_json(encoder, &walk, record));
    }
    fprintf(stream, "\n%*s}", indent, "");
}

static void write_profile(struct output *output, bool summary) {
    struct encoder encoder = {
        .output = output,
        .summary = summary,
        .view = *output->profile,
        .places = calloc(output->profile->functions.count + 1, sizeof(size_t)),
    };
    struct ebprof_profile *view = &encoder.view;
    output->failed |= !encoder.places;
    rank_view(&encoder, &view->functions, encoder.places);
    rank_view(&encoder, &view->groups, NULL);
    rank_view(&encoder, &view->spans, NULL);
    if (!output->failed && summary) {
        json_t *start = json_pack("{sssi}", "format", "ebprof-summary", "version", REPORT_VERSION);
        json_put(output, record_to_json(&encoder, &profile_layout, view, start));
    } else if (!output->failed) {
        fprintf(output->stream, "{\n  \"format\": \"%s\",\n  \"version\": %d", REPORT_FORMAT,
                REPORT_VERSION);
        stream_record(&encoder, &profile_layout, (const char *)view, ",", 0);
    }
    fputc('\n', output->stream);
    free(encoder.places);
    free(view->functions.items);
    free(view->groups.items);
    free(view->spans.items);
}

void json_write(struct output *output) {
    write_profile(output, false);
}

void json_line_write(struct output *output) {
    write_profile(output, true);
}
