#include "model/track.h"

#include "base/clock.h"
#include "base/counter.h"
#include "model/histogram.h"
#include "model/record.h"

// A shorter stretch has too few calls to give a rate.
#define LEAST_LENGTH_NS (80 * NS_PER_MS)

// A join moves the gap between its stretches, so a gap counts as this many times its length.
enum { GAP_WEIGHT = 16 };

// Where a slice of the calls ends, in thousandths. The median and p99 are each in the middle of
// one.
static const uint16_t slice_ends[] = {70,  140, 200, 260, 310, 350, 385, 415, 440, 462, 480,
                                      494, 506, 520, 538, 560, 585, 615, 650, 690, 740, 800,
                                      860, 910, 945, 968, 981, 988, 992, 995, 998, 1000};

// Makes a finished stretch small, by putting each slice of its calls in the bucket of the middle
// one.
static bool thin(struct ebprof_histogram *times) {
    if (times->buckets.count <= COUNT_OF(slice_ends))
        return true;
    struct ebprof_histogram slices = {.sum = times->sum, .min = times->min, .max = times->max};
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(slice_ends); i++) {
        uint64_t end = (uint64_t)((unsigned __int128)times->count * slice_ends[i] / 1000);
        double middle = ((i ? slice_ends[i - 1] : 0) + slice_ends[i]) / 2000.0;
        ok = ok && histogram_add_bucket(&slices, bucket_index(histogram_quantile(times, middle)),
                                        end - slices.count);
    }
    histogram_clear(times);
    *times = slices;
    return ok;
}

static uint64_t end_of(const struct stretch *stretch) {
    return stretch->at_ns + stretch->length_ns;
}

static uint64_t weighed_gap_after(const struct stretch *first) {
    return GAP_WEIGHT * counter_rise(end_of(first), first[1].at_ns);
}

// The length stays the time that was recorded, so any gap between the two comes to lie before both.
static bool absorb(struct stretch *first, const struct stretch *second) {
    first->at_ns = second->at_ns - first->length_ns;
    first->length_ns += second->length_ns;
    return histogram_add(&first->times, &second->times);
}

static bool join(struct track *track, struct stretch *first) {
    bool ok = absorb(first, first + 1);
    histogram_clear(&first[1].times);
    track->count--;
    memmove(first + 1, first + 2,
            (size_t)(track->items + track->count - (first + 1)) * sizeof *first);
    return ok;
}

bool track_add(struct track *track, uint64_t at_ns, uint64_t length_ns,
               const struct ebprof_histogram *times) {
    // Calls that were under way as counting stopped.
    if (length_ns == 0 && track->count > 0)
        return histogram_add(&track->items[track->count - 1].times, times);
    if (length_ns == 0 && times->count == 0)
        return true;
    if (track->count > 0)
        at_ns = counter_max(at_ns, end_of(&track->items[track->count - 1]));
    if (!list_push(track, (struct stretch){.at_ns = at_ns, .length_ns = length_ns}))
        return false;
    struct stretch *last = &track->items[track->count - 1];
    if (!histogram_add(&last->times, times))
        return false;
    bool follows_a_short_one =
        track->count > 1 && last[-1].length_ns + weighed_gap_after(last - 1) < LEAST_LENGTH_NS;
    return !follows_a_short_one || join(track, last - 1);
}

bool track_begin_idle(struct track *track, const struct track *model, uint64_t length_ns) {
    uint64_t recorded_ns = 0;
    list_each (stretch, model)
        recorded_ns += stretch->length_ns;
    uint64_t to_skip_ns = counter_rise(length_ns, recorded_ns);
    list_each (stretch, model) {
        uint64_t skipped_ns = counter_min(to_skip_ns, stretch->length_ns);
        to_skip_ns -= skipped_ns;
        if (!track_add(track, stretch->at_ns + skipped_ns, stretch->length_ns - skipped_ns,
                       &(struct ebprof_histogram){0}))
            return false;
        // Thousands of rows may begin at once, and need no points for having done nothing.
        if (track->count > 1 && weighed_gap_after(&track->items[track->count - 2]) == 0 &&
            !join(track, &track->items[track->count - 2]))
            return false;
    }
    return true;
}

static uint64_t cost_of_joining(const struct stretch *first) {
    return first->length_ns + weighed_gap_after(first) + first[1].length_ns;
}

bool track_shrink(struct track *track, size_t most) {
    bool ok = true;
    while (track->count > counter_max(most, 1)) {
        struct stretch *cheapest = track->items;
        for (struct stretch *first = cheapest; first + 1 < track->items + track->count; first++)
            cheapest = cost_of_joining(first) < cost_of_joining(cheapest) ? first : cheapest;
        ok &= join(track, cheapest);
    }
    // The last may take many more calls, and each thinning would blur it further.
    for (size_t i = 0; i + 1 < track->count; i++)
        ok &= thin(&track->items[i].times);
    return ok;
}

static bool push_point(void *list, const struct stretch *stretch) {
    struct ebprof_point point = {
        .at_ns = stretch->at_ns,
        .length_ns = stretch->length_ns,
        .calls = stretch->times.count,
        .sum_ns = stretch->times.sum,
        .median_ns = histogram_quantile(&stretch->times, 0.5),
        .p99_ns = histogram_quantile(&stretch->times, 0.99),
    };
    return records_push_copy(&point_layout, list, &point);
}

static bool push_pair(void *list, const struct stretch *first) {
    struct stretch pair = {.at_ns = first->at_ns, .length_ns = first->length_ns};
    bool ok = histogram_add(&pair.times, &first->times) && absorb(&pair, first + 1) &&
              push_point(list, &pair);
    histogram_clear(&pair.times);
    return ok;
}

bool track_to_points(const struct track *track, void *list) {
    records_free(&point_layout, list);
    for (size_t i = 0; i < track->count; i++) {
        const struct stretch *stretch = &track->items[i];
        if (i + 2 == track->count &&
            weighed_gap_after(stretch) + stretch[1].length_ns < LEAST_LENGTH_NS / 2)
            return push_pair(list, stretch);
        if (!push_point(list, stretch))
            return false;
    }
    return true;
}

void track_clear(struct track *track) {
    list_each (stretch, track)
        histogram_clear(&stretch->times);
    list_free(track);
}
