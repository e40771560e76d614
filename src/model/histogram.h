// Building histograms. One starts as zeros. The functions return false when out of memory.
#ifndef EBPROF_MODEL_HISTOGRAM_H
#define EBPROF_MODEL_HISTOGRAM_H

#include "base/bucket.h"
#include "ebprof/profile.h"

bool histogram_record(struct ebprof_histogram *histogram, uint64_t value);

// Adds one octave as the kernel keeps it; octaves may come in any order, and more than once.
// `min` and `max` are clamped to the buckets in use, since a snapshot can catch them mid-update.
bool histogram_add_octave(struct ebprof_histogram *histogram, unsigned octave,
                          const uint64_t counts[BUCKETS_PER_OCTAVE], uint64_t sum, uint64_t min,
                          uint64_t max);

bool histogram_add(struct ebprof_histogram *histogram, const struct ebprof_histogram *from);
void histogram_clear(struct ebprof_histogram *histogram);

// Adds to one bucket and to the count; the caller sees to the sum, min and max.
bool histogram_add_bucket(struct ebprof_histogram *histogram, uint32_t index, uint64_t count);

// What `later` holds beyond `earlier`. `difference` starts as zeros.
bool histogram_subtract(struct ebprof_histogram *difference, const struct ebprof_histogram *earlier,
                        const struct ebprof_histogram *later);

// The value at this place in rising order, counted from 1 and clamped to the ends.
uint64_t histogram_at_rank(const struct ebprof_histogram *histogram, uint64_t rank);
uint64_t histogram_quantile(const struct ebprof_histogram *histogram, double fraction);
double histogram_mean(const struct ebprof_histogram *histogram);

#endif
