#include "model/history.h"

#include "base/counter.h"
#include "model/histogram.h"
#include "model/items.h"
#include "model/record.h"

enum { MOST_POINTS = 128, MOST_ROWS = 12 };

// The calls of one row, or of all. Points keep histograms, since medians cannot be joined.
struct track {
    size_t function;
    size_t first_point;
    struct ebprof_histogram seen;
    struct ebprof_histogram points[MOST_POINTS];
};

struct history {
    uint64_t started_unix_ns;
    uint64_t ends_ns[MOST_POINTS];
    size_t point_count;
    uint64_t least_length_ns; // The last point takes more notes until it is this long.
    struct track all;
    LIST(struct track *) rows;
};

struct history *history_new(void) {
    return calloc(1, sizeof(struct history));
}

static void track_clear(struct track *track) {
    histogram_clear(&track->seen);
    for (size_t i = 0; i < MOST_POINTS; i++)
        histogram_clear(&track->points[i]);
}

static void track_free(struct track *track) {
    track_clear(track);
    free(track);
}

static void history_clear(struct history *history) {
    track_clear(&history->all);
    items_free(&history->rows, track_free);
    *history = (struct history){0};
}

void history_free(struct history *history) {
    if (history)
        history_clear(history);
    free(history);
}

static uint64_t start_of(const struct history *history, size_t point) {
    return point ? history->ends_ns[point - 1] : 0;
}

// Where a slice of the calls ends, in thousandths. The median and p99 are each in the middle of
// one.
static const uint16_t slice_ends[] = {70,  140, 200, 260, 310, 350, 385, 415, 440, 462, 480,
                                      494, 506, 520, 538, 560, 585, 615, 650, 690, 740, 800,
                                      860, 910, 945, 968, 981, 988, 992, 995, 998, 1000};

// Makes a finished point small, by putting each slice of its calls in the bucket of the middle one.
static bool thin(struct ebprof_histogram *point) {
    if (point->buckets.count <= COUNT_OF(slice_ends))
        return true;
    struct ebprof_histogram slices = {.sum = point->sum, .min = point->min, .max = point->max};
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(slice_ends); i++) {
        uint64_t end = (uint64_t)((unsigned __int128)point->count * slice_ends[i] / 1000);
        double middle = ((i ? slice_ends[i - 1] : 0) + slice_ends[i]) / 2000.0;
        ok = ok && histogram_add_bucket(&slices, bucket_index(histogram_quantile(point, middle)),
                                        end - slices.count);
    }
    histogram_clear(point);
    *point = slices;
    return ok;
}

static bool thin_last_points(struct history *history) {
    size_t last = history->point_count - 1;
    bool ok = thin(&history->all.points[last]);
    list_each (track, &history->rows)
        ok &= thin(&(*track)->points[last]);
    return ok;
}

static bool halve_track(struct track *track) {
    bool ok = true;
    for (size_t i = 0; i < MOST_POINTS; i += 2) {
        struct ebprof_histogram joined = track->points[i];
        track->points[i] = (struct ebprof_histogram){0};
        ok &= histogram_add(&joined, &track->points[i + 1]) && thin(&joined);
        histogram_clear(&track->points[i + 1]);
        track->points[i / 2] = joined;
    }
    // A point that was only partly watched would show too few calls.
    track->first_point = (track->first_point + 1) / 2;
    return ok;
}

static bool halve(struct history *history) {
    bool ok = halve_track(&history->all);
    list_each (track, &history->rows)
        ok &= halve_track(*track);
    history->point_count = MOST_POINTS / 2;
    for (size_t i = 0; i < history->point_count; i++)
        history->ends_ns[i] = history->ends_ns[2 * i + 1];
    // A little under the mean, so that jitter does not make points of two lengths.
    history->least_length_ns = history->ends_ns[MOST_POINTS / 2 - 1] / (MOST_POINTS / 2) / 10 * 9;
    return ok;
}

static bool extend_to(struct history *history, uint64_t at_ns) {
    size_t count = history->point_count;
    bool ok = true;
    if (count == 0 ||
        (at_ns > history->ends_ns[count - 1] &&
         history->ends_ns[count - 1] - start_of(history, count - 1) >= history->least_length_ns)) {
        ok = count == 0 || thin_last_points(history);
        ok &= count < MOST_POINTS || halve(history);
        history->point_count++;
    }
    size_t last = history->point_count - 1;
    history->ends_ns[last] = counter_max(at_ns, start_of(history, last));
    return ok;
}

static bool note_track(struct track *track, size_t point, const struct ebprof_histogram *now) {
    struct ebprof_histogram rise = {0};
    bool ok = histogram_subtract(&rise, &track->seen, now);
    histogram_clear(&track->seen);
    ok = ok && histogram_add(&track->points[point], &rise) && histogram_add(&track->seen, now);
    histogram_clear(&rise);
    return ok;
}

static uint64_t weight_of(const struct ebprof_profile *snapshot, size_t function) {
    if (function >= snapshot->functions.count)
        return 0;
    const struct ebprof_row *row = snapshot->functions.items[function];
    return row->times.count ? counter_sum(row->total_ns, 1) : 0;
}

static bool is_tracked(const struct history *history, size_t function) {
    list_each (track, &history->rows)
        if ((*track)->function == function)
            return true;
    return false;
}

static size_t busiest_untracked(const struct history *history,
                                const struct ebprof_profile *snapshot) {
    size_t busiest = SIZE_MAX;
    for (size_t i = 0; i < snapshot->functions.count; i++)
        if (weight_of(snapshot, i) > weight_of(snapshot, busiest) && !is_tracked(history, i))
            busiest = i;
    return busiest;
}

// While there is room, a row is taken at its first call, so its track is whole. Later it must
// outweigh the lightest twice over, and its track starts at the next point.
static bool choose_rows(struct history *history, const struct ebprof_profile *snapshot) {
    for (size_t function; (function = busiest_untracked(history, snapshot)) != SIZE_MAX;) {
        if (history->rows.count < MOST_ROWS) {
            struct track *track = list_push_new(&history->rows);
            if (!track)
                return false;
            track->function = function;
            continue;
        }
        struct track *lightest = history->rows.items[0];
        list_each (track, &history->rows)
            if (weight_of(snapshot, (*track)->function) < weight_of(snapshot, lightest->function))
                lightest = *track;
        if (weight_of(snapshot, function) / 2 <= weight_of(snapshot, lightest->function))
            break;
        track_clear(lightest);
        lightest->function = function;
        lightest->first_point = history->point_count;
    }
    return true;
}

bool history_note(struct history *history, const struct ebprof_profile *snapshot, uint64_t at_ns) {
    if (snapshot->started_unix_ns != history->started_unix_ns) {
        history_clear(history);
        history->started_unix_ns = snapshot->started_unix_ns;
    }
    bool ok = extend_to(history, at_ns) && choose_rows(history, snapshot);
    size_t point = history->point_count - 1;
    struct ebprof_histogram all = {0};
    list_each (row, &snapshot->functions)
        ok = ok && histogram_add(&all, &(*row)->times);
    ok = ok && note_track(&history->all, point, &all);
    histogram_clear(&all);
    list_each (track, &history->rows)
        if (ok && (*track)->function < snapshot->functions.count)
            ok = note_track(*track, point, &snapshot->functions.items[(*track)->function]->times);
    return ok;
}

static bool fill_points(const struct history *history, const struct track *track, void *list) {
    records_free(&point_layout, list);
    for (size_t i = track->first_point; i < history->point_count; i++) {
        const struct ebprof_histogram *times = &track->points[i];
        struct ebprof_point point = {
            .at_ns = start_of(history, i),
            .length_ns = history->ends_ns[i] - start_of(history, i),
            .calls = times->count,
            .sum_ns = times->sum,
            .median_ns = histogram_quantile(times, 0.5),
            .p99_ns = histogram_quantile(times, 0.99),
        };
        if (!records_push_copy(&point_layout, list, &point))
            return false;
    }
    return true;
}

bool history_fill(const struct history *history, struct ebprof_profile *profile) {
    if (profile->started_unix_ns != history->started_unix_ns || profile->functions.count == 0)
        return true;
    bool ok = fill_points(history, &history->all, &profile->history);
    list_each (track, &history->rows)
        if (ok && (*track)->function < profile->functions.count)
            ok = fill_points(history, *track,
                             &profile->functions.items[(*track)->function]->history);
    return ok;
}
