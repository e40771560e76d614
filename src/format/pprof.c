// pprof's profile.proto, gzipped. A message's fields may come in any order, so each string,
// function and location is written when it is first needed.
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/clock.h"
#include "base/counter.h"
#include "format/stacks.h"
#include "model/causes.h"
#include "model/lookup.h"
#include "model/profile.h"

// The field numbers of profile.proto.
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_STRING = 2 };
enum { ID = 1 }; // Of a mapping, location or function.
enum { MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_LINES = 9 };
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, GZIP_WINDOW = 15 + 16, GZIP_MEMORY = 8 };

struct message {
    uint8_t *items;
    size_t count;
};

struct pprof {
    struct output *output;
    z_stream gzip;
    struct lookup written;             // The number of each string, mapping, function and location.
    size_t counts[PROFILE_STRING + 1]; // Of each of those, by field.
    bool has_time;
};

static void compress_out(struct pprof *pprof, const void *bytes, size_t size, int flush) {
    pprof->gzip.next_in = bytes;
    pprof->gzip.avail_in = (uInt)size;
    do {
        uint8_t packed[4096];
        pprof->gzip.next_out = packed;
        pprof->gzip.avail_out = sizeof packed;
        deflate(&pprof->gzip, flush);
        fwrite(packed, 1, sizeof packed - pprof->gzip.avail_out, pprof->output->stream);
    } while (pprof->gzip.avail_out == 0);
}

static void add_varint(struct pprof *pprof, struct message *message, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        pprof->output->failed |= !list_push(message, (uint8_t)(value | 0x80));
    pprof->output->failed |= !list_push(message, (uint8_t)value);
}

static void add_number(struct pprof *pprof, struct message *message, unsigned field,
                       uint64_t value) {
    add_varint(pprof, message, field << 3 | WIRE_VARINT);
    add_varint(pprof, message, counter_min(value, INT64_MAX));
}

// Empties `inner`.
static void add_message(struct pprof *pprof, struct message *message, unsigned field,
                        struct message *inner) {
    add_varint(pprof, message, field << 3 | WIRE_BYTES);
    add_varint(pprof, message, inner->count);
    list_each (byte, inner)
        pprof->output->failed |= !list_push(message, *byte);
    list_free(inner);
}

// Empties the message.
static void put_message(struct pprof *pprof, unsigned field, struct message *message) {
    struct message whole = {0};
    add_message(pprof, &whole, field, message);
    compress_out(pprof, whole.items, whole.count, Z_NO_FLUSH);
    list_free(&whole);
}

// Writes a string or message unless it has been written, and returns its number. A string's is its
// place, from 0. A message's counts from 1, and goes in front of its other fields.
static size_t put_once(struct pprof *pprof, unsigned field, const void *bytes, size_t size) {
    size_t next = pprof->counts[field] + (field != PROFILE_STRING);
    lookup_key_number(&pprof->written, field);
    lookup_key_bytes(&pprof->written, bytes, size);
    size_t number = lookup_place(&pprof->written, next);
    if (number != next)
        return number;
    pprof->counts[field]++;
    struct message message = {0};
    if (field != PROFILE_STRING)
        add_number(pprof, &message, ID, number);
    for (size_t i = 0; i < size; i++)
        pprof->output->failed |= !list_push(&message, ((const uint8_t *)bytes)[i]);
    put_message(pprof, field, &message);
    return number;
}

// Empties the message.
static size_t message_number(struct pprof *pprof, unsigned field, struct message *message) {
    size_t number = message->items ? put_once(pprof, field, message->items, message->count) : 0;
    list_free(message);
    return number;
}

static size_t string_number(struct pprof *pprof, const char *text) {
    char *shown = text_printable(text);
    pprof->output->failed |= !shown;
    size_t number = shown ? put_once(pprof, PROFILE_STRING, shown, strlen(shown)) : 0;
    free(shown);
    return number;
}

// Says that its names are known, so that pprof does not look for the file.
static size_t mapping_number(struct pprof *pprof, const char *object) {
    struct message mapping = {0};
    add_number(pprof, &mapping, MAPPING_FILE, string_number(pprof, object));
    for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_LINES; flag++)
        add_number(pprof, &mapping, flag, true);
    return message_number(pprof, PROFILE_MAPPING, &mapping);
}

// Its function has no system name, or pprof would strip the parameters that tell overloads apart.
static size_t location_number(struct pprof *pprof, const struct ebprof_frame *frame) {
    struct message location = {0}, function = {0}, line = {0};
    add_number(pprof, &location, LOCATION_MAPPING, mapping_number(pprof, frame->object));
    add_number(pprof, &function, FUNCTION_NAME, string_number(pprof, frame->function));
    add_number(pprof, &function, FUNCTION_FILE, string_number(pprof, frame->file));
    add_number(pprof, &line, LINE_FUNCTION, message_number(pprof, PROFILE_FUNCTION, &function));
    add_number(pprof, &line, LINE_NUMBER, frame->line);
    add_message(pprof, &location, LOCATION_LINE, &line);
    return message_number(pprof, PROFILE_LOCATION, &location);
}

static void put_type_as(struct pprof *pprof, unsigned field, const char *name, const char *unit) {
    struct message type = {0};
    add_number(pprof, &type, TYPE_NAME, string_number(pprof, name));
    add_number(pprof, &type, TYPE_UNIT, string_number(pprof, unit));
    put_message(pprof, field, &type);
}

static void put_type(struct pprof *pprof, const char *name, const char *unit) {
    put_type_as(pprof, PROFILE_SAMPLE_TYPE, name, unit);
}

static void put_types(struct pprof *pprof) {
    if (pprof->has_time) {
        put_type(pprof, "calls", "count");
        put_type(pprof, "time", "nanoseconds");
    }
    if (pprof->output->profile->heap) {
        put_type(pprof, "alloc_objects", "count");
        put_type(pprof, "alloc_space", "bytes");
        put_type(pprof, "inuse_objects", "count");
        put_type(pprof, "inuse_space", "bytes");
    }
    if (pprof->output->profile->has_samples) {
        put_type(pprof, "wall", "nanoseconds");
        put_type(pprof, "cpu", "nanoseconds");
        put_type_as(pprof, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
    }
}

static void add_label(struct pprof *pprof, struct message *sample, const char *key,
                      const char *value) {
    struct message label = {0};
    add_number(pprof, &label, LABEL_KEY, string_number(pprof, key));
    add_number(pprof, &label, LABEL_STRING, string_number(pprof, value));
    add_message(pprof, sample, SAMPLE_LABEL, &label);
}

static void put_sample(const struct sample *sample, void *context) {
    static const struct ebprof_heap_site none;
    struct pprof *pprof = context;
    const struct ebprof_heap_site *site = sample->site ? sample->site : &none;
    const uint64_t values[] = {sample->calls,         sample->self_ns,   site->allocations,
                               site->allocated_bytes, site->live_blocks, site->live_bytes};
    struct message message = {0}, inner = {0};
    list_each (frame, &sample->frames)
        add_varint(pprof, &inner, location_number(pprof, frame));
    add_message(pprof, &message, SAMPLE_LOCATIONS, &inner);
    size_t end = pprof->output->profile->heap ? COUNT_OF(values) : 2;
    for (size_t i = pprof->has_time ? 0 : 2; i < end; i++)
        add_varint(pprof, &inner, counter_min(values[i], INT64_MAX));
    const struct ebprof_sample *sampled = sample->sampled;
    if (pprof->output->profile->has_samples) {
        uint64_t ns = sampled ? counter_min(sampled->ns, INT64_MAX) : 0;
        add_varint(pprof, &inner, ns);
        add_varint(pprof, &inner, sampled && sampled->cause == EBPROF_CAUSE_CPU ? ns : 0);
    }
    add_message(pprof, &message, SAMPLE_VALUES, &inner);
    if (sample->site)
        add_label(pprof, &message, "allocator", site->allocator);
    if (site->label)
        add_label(pprof, &message, "label", site->label);
    if (sampled)
        add_label(pprof, &message, "cause", cause_name(sampled->cause));
    if (sampled && sampled->function)
        add_label(pprof, &message, "function", sampled->function);
    put_message(pprof, PROFILE_SAMPLE, &message);
}

// Waits are shown at first only where none can be an idle thread's.
static const char *first_shown(const struct pprof *pprof) {
    const struct ebprof_profile *profile = pprof->output->profile;
    if (profile->has_samples)
        return profile_has_causes(profile) && !profile_has_outside_samples(profile) ? "wall"
                                                                                    : "cpu";
    if (!profile->heap || pprof->has_time)
        return "time";
    return profile->heap->totals.live_bytes > 0 ? "inuse_space" : "alloc_space";
}

static void put_description(struct pprof *pprof) {
    const struct ebprof_profile *profile = pprof->output->profile;
    struct message fields = {0};
    if (profile->has_samples && profile->sample_hz > 0)
        add_number(pprof, &fields, PROFILE_PERIOD, NS_PER_SECOND / profile->sample_hz);
    add_number(pprof, &fields, PROFILE_TIME_NANOS, profile->started_unix_ns);
    add_number(pprof, &fields, PROFILE_DURATION_NANOS, profile->duration_ns);
    add_number(pprof, &fields, PROFILE_DEFAULT_SAMPLE_TYPE,
               string_number(pprof, first_shown(pprof)));
    list_each (loss, &profile->lost) {
        const char *comment = output_format(pprof->output, "Lost: %s %s",
                                            in_count((*loss)->count).text, (*loss)->reason);
        add_number(pprof, &fields, PROFILE_COMMENT, string_number(pprof, comment));
    }
    if (profile_is_throttled(profile))
        add_number(pprof, &fields, PROFILE_COMMENT,
                   string_number(pprof, "Partial: --budget throttled some functions"));
    compress_out(pprof, fields.items, fields.count, Z_FINISH);
    list_free(&fields);
}

void pprof_write(struct output *output) {
    const struct ebprof_profile *profile = output->profile;
    struct pprof pprof = {.output = output,
                          .has_time = profile->functions.count > 0 ||
                                      (!profile->heap && !profile->has_samples)};
    if (deflateInit2(&pprof.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        output->failed = true;
        return;
    }
    string_number(&pprof, "");
    put_types(&pprof);
    // pprof takes the first mapping for the program.
    if (profile->targets.count > 0 && profile->targets.items[0]->executable)
        mapping_number(&pprof, profile->targets.items[0]->executable);
    each_time_sample(output, put_sample, &pprof);
    each_heap_sample(output, put_sample, &pprof);
    if (profile->has_samples)
        each_cause_sample(output, put_sample, &pprof);
    put_description(&pprof);
    deflateEnd(&pprof.gzip);
    output->failed |= !lookup_end(&pprof.written);
}
