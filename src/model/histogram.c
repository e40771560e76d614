#include "model/histogram.h"

#include <string.h>

#include "base/counter.h"
#include "base/list.h"

static uint64_t bucket_top(uint32_t index) {
    return index + 1 >= BUCKET_COUNT ? UINT64_MAX : bucket_floor(index + 1) - 1;
}

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most) {
    return counter_min(counter_max(value, least), most);
}

static uint64_t clamp_to_bucket(uint64_t value, uint32_t index) {
    return clamp(value, bucket_floor(index), bucket_top(index));
}

static uint64_t bucket_middle(uint32_t index) {
    return bucket_floor(index) + (bucket_top(index) - bucket_floor(index) + 1) / 2;
}

// Where the bucket is, or would go.
static size_t bucket_place(const struct ebprof_histogram *histogram, uint32_t index) {
    size_t low = 0, high = histogram->buckets.count;
    if (high == 0 || histogram->buckets.items[high - 1].index < index)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (histogram->buckets.items[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool histogram_add_bucket(struct ebprof_histogram *histogram, uint32_t index, uint64_t count) {
    if (count == 0)
        return true;
    size_t place = bucket_place(histogram, index), used = histogram->buckets.count;
    if (place == used || histogram->buckets.items[place].index != index) {
        struct ebprof_bucket empty = {.index = index};
        if (!list_push(&histogram->buckets, empty))
            return false;
        struct ebprof_bucket *bucket = &histogram->buckets.items[place];
        memmove(bucket + 1, bucket, (used - place) * sizeof *bucket);
        *bucket = empty;
    }
    counter_add(&histogram->buckets.items[place].count, count);
    counter_add(&histogram->count, count);
    return true;
}

// Call it before adding the buckets.
static void add_sum_and_ends(struct ebprof_histogram *histogram, uint64_t sum, uint64_t min,
                             uint64_t max) {
    histogram->min = histogram->count ? counter_min(histogram->min, min) : min;
    histogram->max = counter_max(histogram->max, max);
    counter_add(&histogram->sum, sum);
}

bool histogram_record(struct ebprof_histogram *histogram, uint64_t value) {
    add_sum_and_ends(histogram, value, value, value);
    return histogram_add_bucket(histogram, bucket_index(value), 1);
}

bool histogram_add_octave(struct ebprof_histogram *histogram, unsigned octave,
                          const uint64_t counts[BUCKETS_PER_OCTAVE], uint64_t sum, uint64_t min,
                          uint64_t max) {
    unsigned first = 0, last = BUCKETS_PER_OCTAVE - 1, base = octave * BUCKETS_PER_OCTAVE;
    while (first < BUCKETS_PER_OCTAVE && counts[first] == 0)
        first++;
    if (first == BUCKETS_PER_OCTAVE || octave >= BUCKET_OCTAVES)
        return true;
    while (counts[last] == 0)
        last--;
    min = clamp_to_bucket(min, base + first);
    max = clamp_to_bucket(max, base + last);
    add_sum_and_ends(histogram, sum, counter_min(min, max), counter_max(min, max));
    for (unsigned i = first; i <= last; i++)
        if (!histogram_add_bucket(histogram, base + i, counts[i]))
            return false;
    return true;
}

bool histogram_add(struct ebprof_histogram *histogram, const struct ebprof_histogram *from) {
    if (from->count == 0)
        return true;
    add_sum_and_ends(histogram, from->sum, from->min, from->max);
    list_each (bucket, &from->buckets)
        if (!histogram_add_bucket(histogram, bucket->index, bucket->count))
            return false;
    return true;
}

// The ends are exact when they are new records, and otherwise known to within their buckets.
static void estimate_ends(struct ebprof_histogram *difference,
                          const struct ebprof_histogram *earlier,
                          const struct ebprof_histogram *later) {
    uint32_t first = difference->buckets.items[0].index;
    uint32_t last = difference->buckets.items[difference->buckets.count - 1].index;
    uint64_t min = earlier->count == 0 || later->min < earlier->min
                       ? later->min
                       : clamp(bucket_middle(first), later->min, later->max);
    uint64_t max = earlier->count == 0 || later->max > earlier->max
                       ? later->max
                       : clamp(bucket_middle(last), later->min, later->max);
    uint64_t mean = difference->sum / difference->count;
    if (difference->count == 1)
        min = max = mean;
    difference->min = clamp_to_bucket(counter_min(min, mean), first);
    difference->max = counter_max(clamp_to_bucket(counter_max(max, mean), last), difference->min);
}

bool histogram_subtract(struct ebprof_histogram *difference, const struct ebprof_histogram *earlier,
                        const struct ebprof_histogram *later) {
    if (later->count <= earlier->count)
        return true;
    size_t next = 0;
    list_each (bucket, &later->buckets) {
        while (next < earlier->buckets.count && earlier->buckets.items[next].index < bucket->index)
            next++;
        bool known =
            next < earlier->buckets.count && earlier->buckets.items[next].index == bucket->index;
        uint64_t rise = counter_rise(known ? earlier->buckets.items[next].count : 0, bucket->count);
        if (!histogram_add_bucket(difference, bucket->index, rise))
            return false;
    }
    if (difference->count > 0) {
        difference->sum = counter_rise(earlier->sum, later->sum);
        estimate_ends(difference, earlier, later);
    }
    return true;
}

void histogram_clear(struct ebprof_histogram *histogram) {
    free(histogram->buckets.items);
    *histogram = (struct ebprof_histogram){0};
}

uint64_t histogram_at_rank(const struct ebprof_histogram *histogram, uint64_t rank) {
    if (rank <= 1)
        return histogram->min;
    if (rank >= histogram->count)
        return histogram->max;
    uint64_t seen = 0;
    list_each (bucket, &histogram->buckets) {
        counter_add(&seen, bucket->count);
        if (seen >= rank)
            return clamp(bucket_middle(bucket->index), histogram->min, histogram->max);
    }
    return histogram->max;
}

uint64_t histogram_quantile(const struct ebprof_histogram *histogram, double fraction) {
    if (histogram->count == 0)
        return 0;
    if (!(fraction > 0))
        return histogram->min;
    // A hair less, so that 0.07 of 100 is the 7th and not the 8th.
    double rank = ceil(fraction * (double)histogram->count * (1 - 1e-15));
    if (rank >= (double)histogram->count)
        return histogram->max;
    return histogram_at_rank(histogram, (uint64_t)rank);
}

double histogram_mean(const struct ebprof_histogram *histogram) {
    return ratio_of((double)histogram->sum, (double)histogram->count);
}
