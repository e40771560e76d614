// From JSON to a profile. Unknown keys are passed over, so that later releases can add some.
#include "format/reader.h"

#include <inttypes.h>
#include <limits.h>

#include "base/counter.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "model/causes.h"
#include "model/histogram.h"
#include "model/profile.h"
#include "model/record.h"

enum { MOST_LOSSES = 1000, MOST_TEXT_BYTES = 1 << 20 };

#define MOST_REAL 1e60

// The functions here return false once `fault` or `out_of_memory` is set.
struct reader {
    struct ebprof_profile *profile;
    char path[160]; // Such as "functions[3].calls".
    const char *fault;
    bool out_of_memory;
};

static bool expect(struct reader *reader, bool holds, const char *fault) {
    if (!holds)
        reader->fault = fault;
    return holds;
}

static bool allocated(struct reader *reader, bool succeeded) {
    reader->out_of_memory |= !succeeded;
    return succeeded;
}

// Builds the path on the way out of a failure, innermost step first.
static bool failed_in(struct reader *reader, const char *step) {
    char path[sizeof reader->path];
    bool dotted = reader->path[0] && reader->path[0] != '[';
    if (snprintf(path, sizeof path, "%.60s%s%s", step, dotted ? "." : "", reader->path) > 0)
        memcpy(reader->path, path, sizeof path);
    return false;
}

static bool failed_at(struct reader *reader, size_t index) {
    return failed_in(reader, short_format("[%zu]", index).text);
}

static bool parse_digits(const char *text, uint64_t *value) {
    bool hex = text_starts_with(text, "0x");
    const char *digits = hex ? text + 2 : text;
    if (!*digits || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")])
        return false;
    errno = 0;
    *value = strtoull(digits, NULL, hex ? 16 : 10);
    return errno == 0;
}

// Editors and jq turn 5 into 5.0 and 1000 into 1e3.
static bool parse_count(const json_t *json, uint64_t *value) {
    if (json_is_string(json))
        return parse_digits(json_string_value(json), value);
    if (json_is_integer(json)) {
        *value = (uint64_t)json_integer_value(json);
        return json_integer_value(json) >= 0;
    }
    double real = json_real_value(json);
    if (!json_is_real(json) || real < 0 || real >= 0x1p64 || real != floor(real))
        return false;
    *value = (uint64_t)real;
    return true;
}

static bool read_count(struct reader *reader, const json_t *json, uint64_t *value) {
    return expect(reader, parse_count(json, value), "is not a whole number from 0 to 2^64 - 1");
}

static bool check_text(struct reader *reader, const json_t *json) {
    return expect(reader, json_is_string(json), "is not a string") &&
           expect(reader, json_string_length(json) <= MOST_TEXT_BYTES, "is longer than 1 MiB");
}

static bool read_bucket(struct reader *reader, const json_t *pair,
                        struct ebprof_histogram *histogram) {
    uint64_t least = 0, count = 0;
    size_t used = histogram->buckets.count;
    return expect(reader, json_array_size(pair) == 2, "is not a pair") &&
           read_count(reader, json_array_get(pair, 0), &least) &&
           read_count(reader, json_array_get(pair, 1), &count) &&
           expect(reader,
                  used == 0 || histogram->buckets.items[used - 1].index < bucket_index(least),
                  "is out of order") &&
           expect(reader, histogram->count <= UINT64_MAX - count, "overflows the count") &&
           allocated(reader, histogram_add_bucket(histogram, bucket_index(least), count));
}

static bool read_count_at(struct reader *reader, const json_t *object, const char *key,
                          uint64_t *value) {
    return read_count(reader, json_object_get(object, key), value) || failed_in(reader, key);
}

// A tool that holds numbers as doubles may have rounded the large ones.
static bool is_about_in(uint64_t value, uint32_t index) {
    uint64_t slack = value >> 52 ? value >> 50 : 0;
    return bucket_index(value - slack) <= index && index <= bucket_index(counter_sum(value, slack));
}

// A row's `calls` is in `histogram->count` already, and must agree.
static bool read_histogram(struct reader *reader, const json_t *json,
                           struct ebprof_histogram *histogram, bool of_row) {
    const json_t *buckets = json_object_get(json, "buckets");
    uint64_t calls = histogram->count, count = 0;
    histogram->count = 0;
    if (!expect(reader, json_is_array(buckets), "has no list of buckets"))
        return false;
    for (size_t i = 0; i < json_array_size(buckets); i++)
        if (!read_bucket(reader, json_array_get(buckets, i), histogram))
            return failed_at(reader, i) || failed_in(reader, "buckets");
    if (!read_count_at(reader, json, "count", &count) ||
        !expect(reader, count == histogram->count, "has buckets that do not add up to its count") ||
        !expect(reader, !of_row || calls == count, "does not hold as many calls as its row"))
        return false;
    if (histogram->buckets.count == 0)
        return true;
    const struct ebprof_bucket *first = histogram->buckets.items;
    const struct ebprof_bucket *last = first + histogram->buckets.count - 1;
    return read_count_at(reader, json, "sum", &histogram->sum) &&
           read_count_at(reader, json, "min", &histogram->min) &&
           read_count_at(reader, json, "max", &histogram->max) &&
           expect(reader,
                  histogram->min <= histogram->max && is_about_in(histogram->min, first->index) &&
                      is_about_in(histogram->max, last->index),
                  "has a min or max outside its first or last bucket");
}

static bool read_arguments(struct reader *reader, const json_t *json, struct ebprof_call *call) {
    if (!expect(reader, json_is_array(json), "is not a list"))
        return false;
    for (size_t i = 0; i < json_array_size(json) && i < COUNT_OF(call->arguments); i++) {
        if (json_is_null(json_array_get(json, i)))
            continue;
        if (!read_count(reader, json_array_get(json, i), &call->arguments[i]))
            return failed_at(reader, i);
        call->known_arguments |= 1U << i;
    }
    return true;
}

static bool read_causes(struct reader *reader, json_t *json, uint64_t *causes) {
    if (!expect(reader, json_is_object(json), "is not an object"))
        return false;
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        const char *name = json_object_iter_key(at);
        uint64_t ns = 0;
        if (!read_count_at(reader, json, name, &ns))
            return false;
        counter_add(&causes[cause_named(name)], ns);
    }
    return true;
}

static bool read_losses(struct reader *reader, json_t *counts, const json_t *advice) {
    if (!expect(reader, json_is_object(counts), "is not an object") ||
        !expect(reader, json_object_size(counts) <= MOST_LOSSES, "has over 1000 reasons"))
        return false;
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at)) {
        const char *reason = json_object_iter_key(at);
        uint64_t count = 0;
        if (!read_count_at(reader, counts, reason, &count) ||
            !allocated(reader,
                       profile_add_loss(reader->profile, reason, count,
                                        json_string_value(json_object_get(advice, reason)))))
            return false;
    }
    return true;
}

static bool read_record(struct reader *reader, const json_t *json, const struct layout *layout,
                        char *record);

// An item joins its list before it is filled, so that freeing the profile frees all.
static bool read_item(struct reader *reader, const json_t *json, const struct layout *layout,
                      void *list) {
    if (!layout)
        return check_text(reader, json) &&
               allocated(reader, records_push_copy(NULL, list, json_string_value(json)));
    char *record = records_push(layout, list);
    return allocated(reader, record) && read_record(reader, json, layout, record);
}

static bool read_list(struct reader *reader, const json_t *json, const struct layout *layout,
                      void *list) {
    if (!expect(reader, json_is_array(json), "is not a list"))
        return false;
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!read_item(reader, json_array_get(json, i), layout, list))
            return failed_at(reader, i);
    return true;
}

static bool read_integer(struct reader *reader, const json_t *json, double least, double most,
                         size_t size, void *member) {
    double number = json_number_value(json);
    if (!expect(reader, json_is_number(json) && number == floor(number), "is not a whole number") ||
        !expect(reader, number >= least && number <= most, "is out of range"))
        return false;
    if (size == sizeof(uint32_t))
        *(uint32_t *)member = (uint32_t)(int64_t)number;
    else
        *(int64_t *)member = (int64_t)number;
    return true;
}

static bool read_member(struct reader *reader, const json_t *object, const struct field *field,
                        void *member) {
    const struct ebprof_profile *profile = reader->profile;
    json_t *json = json_object_get(object, field->key);
    switch (field->type) {
    case FIELD_U64:
    case FIELD_HEX:
    case FIELD_DIGITS:
        return read_count(reader, json, member);
    case FIELD_U32:
        return read_integer(reader, json, 0, UINT32_MAX, field->size, member);
    case FIELD_INT:
        return read_integer(reader, json, INT_MIN, INT_MAX, field->size, member);
    case FIELD_FUNCTION:
        return read_integer(reader, json, 0, (double)profile->functions.count - 1, field->size,
                            member);
    case FIELD_PARENT: // The node in hand is the last. An earlier parent rules out cycles.
        return read_integer(reader, json, -1, (double)profile->tree.count - 2, field->size, member);
    case FIELD_BOOL:
        *(bool *)member = json_is_true(json);
        return expect(reader, json_is_boolean(json), "is not true or false");
    case FIELD_REAL:
        *(double *)member = json_number_value(json) + 0.0; // Turns -0 into 0.
        return expect(reader, json_is_number(json), "is not a number") &&
               expect(reader, fabs(json_number_value(json)) <= MOST_REAL, "is out of range");
    case FIELD_TEXT:
        free(pointer_at(member));
        *(char **)member = NULL;
        return check_text(reader, json) &&
               allocated(reader, text_copy(member, json_string_value(json)));
    case FIELD_HISTOGRAM:
        return read_histogram(reader, json, member, field->flags & REQUIRED);
    case FIELD_CAUSE:
        *(enum ebprof_cause *)member = cause_named(json_string_value(json) ?: "");
        return check_text(reader, json);
    case FIELD_CAUSES:
        return read_causes(reader, json, member);
    case FIELD_RECORD:
        *(void **)member = calloc(1, field->layout->size);
        return allocated(reader, pointer_at(member)) &&
               read_record(reader, json, field->layout, pointer_at(member));
    case FIELD_TEXTS:
    case FIELD_RECORDS:
        return expect(reader, !field->most || json_array_size(json) <= field->most,
                      "is too long") &&
               read_list(reader, json, field->layout, member);
    case FIELD_ARGUMENTS:
        return read_arguments(reader, json, member);
    case FIELD_LOSS_COUNTS:
        return read_losses(reader, json, json_object_get(object, "lost_advice"));
    default:
        return true;
    }
}

// Its value is not used, but one of the wrong kind shows that the file was damaged.
static bool check_derived(struct reader *reader, const json_t *json, enum field_type type) {
    uint64_t count;
    if (type == FIELD_U64)
        return read_count(reader, json, &count);
    return type != FIELD_REAL || expect(reader, json_is_number(json), "is not a number");
}

static bool read_field(struct reader *reader, const json_t *object, const struct walk *walk,
                       char *record) {
    const struct field *field = walk->field;
    const json_t *json = json_object_get(object, field->key);
    if ((field->flags & UNLESS_SPAN) && ((struct ebprof_call *)record)->span) {
        ((struct ebprof_call *)record)->function = SIZE_MAX;
        return true;
    }
    if (!json || json_is_null(json))
        return expect(reader, !(field->flags & REQUIRED), "is missing");
    if (field->flags & DERIVED)
        return check_derived(reader, json, field->type);
    if (field->flags & IF_KNOWN)
        *(bool *)(record + field->known) = true;
    return read_member(reader, object, field, record + walk->offset);
}

static bool read_record(struct reader *reader, const json_t *json, const struct layout *layout,
                        char *record) {
    if (!expect(reader, json_is_object(json), "is not an object"))
        return false;
    for (struct walk walk = {.layout = layout}; walk_next(&walk);)
        if (!read_field(reader, json, &walk, record))
            return failed_in(reader, walk.field->key);
    return true;
}

static int check_identity(const json_t *report, const char *name, struct ebprof_error *error) {
    const char *format = json_string_value(json_object_get(report, "format"));
    if (!format)
        return fail(error, -EINVAL,
                    "%s is not an ebprof report: it has no \"format\": \"" REPORT_FORMAT
                    "\"; give a file that -o FILE.json wrote",
                    name);
    if (strcmp(format, REPORT_FORMAT) != 0)
        return fail(error, -EINVAL,
                    "%s is not an ebprof report: its format is \"%.80s\"; give a file that "
                    "-o FILE.json wrote",
                    name, format);
    uint64_t version = 0;
    if (!parse_count(json_object_get(report, "version"), &version) || version == 0)
        return fail(error, -EINVAL, "%s is damaged: its version is missing or invalid", name);
    if (version > REPORT_VERSION)
        return fail(error, -ENOTSUP,
                    "%s is a newer report, of version %" PRIu64
                    ", and this ebprof reads version %d; upgrade ebprof",
                    name, version, REPORT_VERSION);
    return 0;
}

int profile_from_json(json_t *report, const char *name, struct ebprof_profile **profile,
                      struct ebprof_error *error) {
    int status = check_identity(report, name, error);
    if (status < 0)
        return status;
    struct reader reader = {.profile = profile_new()};
    if (!reader.profile)
        return fail_memory(error);
    if (!read_record(&reader, report, &profile_layout, (char *)reader.profile)) {
        profile_free(reader.profile);
        if (reader.out_of_memory)
            return fail_memory(error);
        return fail(error, -EINVAL, "%s is damaged: %s %s; use the file as ebprof wrote it", name,
                    reader.path, reader.fault);
    }
    profile_finish(reader.profile);
    *profile = reader.profile;
    return 0;
}
