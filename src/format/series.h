// The lines of Prometheus's text format.
#ifndef EBPROF_FORMAT_SERIES_H
#define EBPROF_FORMAT_SERIES_H

#include "format/output.h"

// A metric's name comes in two parts, such as "ebprof_span" and "_calls_total".
struct metric {
    const char *prefix, *name, *type, *help;
};

void series_describe(struct output *output, const struct metric *metric);

// A label, such as `a="1"`, with an untrusted value.
const char *series_label(struct output *output, const char *name, const char *value);

// `labels` are joined by commas, and may be NULL.
void series_put(struct output *output, const struct metric *metric, const char *labels,
                struct short_text value);

struct short_text in_seconds(uint64_t ns);

// Times, under bounds that are the same in every run, so that histograms add up across a fleet.
void series_histogram(struct output *output, const struct metric *metric, const char *labels,
                      const struct ebprof_histogram *times);

#endif
