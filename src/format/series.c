#include "format/series.h"

#include <inttypes.h>
#include <string.h>

#include "base/bucket.h"
#include "base/clock.h"
#include "base/counter.h"

enum {
    MOST_LABEL_BYTES = 256,
    // Four bounds to each power of two, from 64 ns to 69 s. Each is where one of our buckets
    // begins.
    FIRST_BOUND = BUCKETS_PER_OCTAVE,
    LAST_BOUND = 31 * BUCKETS_PER_OCTAVE,
    BOUND_STEP = BUCKETS_PER_OCTAVE / 4,
};

void series_describe(struct output *output, const struct metric *metric) {
    fprintf(output->stream, "# HELP %s%s %s\n# TYPE %s%s %s\n", metric->prefix, metric->name,
            metric->help, metric->prefix, metric->name, metric->type);
}

// FNV-1a
static uint64_t hash_of(const char *text) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
    return hash;
}

// A long value is cut, and ends in a hash of the whole so that it stays distinct.
const char *series_label(struct output *output, const char *name, const char *value) {
    const char *whole = output_printable(output, value);
    char cut[MOST_LABEL_BYTES], escaped[2 * sizeof cut] = "", *end = escaped;
    for (const char *c = ebprof_printable(whole, cut, sizeof cut); *c; c++) {
        if (*c == '"' || *c == '\\')
            *end++ = '\\';
        *end++ = *c;
    }
    bool is_cut = strlen(cut) < strlen(whole);
    return output_format(output, "%s=\"%s%s\"", name, escaped,
                         is_cut ? short_format("..%016" PRIx64, hash_of(whole)).text : "");
}

struct short_text in_seconds(uint64_t ns) {
    struct short_text shown;
    int length = snprintf(shown.text, sizeof shown.text, "%" PRIu64 ".%09" PRIu64,
                          ns / NS_PER_SECOND, ns % NS_PER_SECOND);
    while (shown.text[length - 1] == '0')
        length--;
    shown.text[shown.text[length - 1] == '.' ? length - 1 : length] = '\0';
    return shown;
}

static void put_series(struct output *output, const struct metric *metric, const char *suffix,
                       const char *labels, struct short_text value) {
    fprintf(output->stream, "%s%s%s%s%s%s %s\n", metric->prefix, metric->name, suffix,
            labels ? "{" : "", labels ?: "", labels ? "}" : "", value.text);
}

void series_put(struct output *output, const struct metric *metric, const char *labels,
                struct short_text value) {
    put_series(output, metric, "", labels, value);
}

static void put_bucket(struct output *output, const struct metric *metric, const char *labels,
                       const char *bound, uint64_t count) {
    fprintf(output->stream, "%s%s_bucket{%s%sle=\"%s\"} %" PRIu64 "\n", metric->prefix,
            metric->name, labels ? labels : "", labels ? "," : "", bound, count);
}

void series_histogram(struct output *output, const struct metric *metric, const char *labels,
                      const struct ebprof_histogram *times) {
    uint64_t below = 0;
    size_t next = 0;
    for (unsigned bound = FIRST_BOUND; bound <= LAST_BOUND; bound += BOUND_STEP) {
        for (; next < times->buckets.count && times->buckets.items[next].index < bound; next++)
            counter_add(&below, times->buckets.items[next].count);
        put_bucket(output, metric, labels, in_seconds(bucket_floor(bound)).text, below);
    }
    put_bucket(output, metric, labels, "+Inf", times->count);
    put_series(output, metric, "_sum", labels, in_seconds(times->sum));
    put_series(output, metric, "_count", labels, in_count(times->count));
}
