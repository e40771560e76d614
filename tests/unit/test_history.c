// Each row's calls over time.
#include <math.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "model/histogram.h"
#include "model/history.h"
#include "model/profile.h"
#include "sample_profile.h"
#include "unit.h"

struct sums {
    uint64_t calls, length_ns, end_ns;
};

// Also checks that the points are in order, and do not overlap.
static struct sums sums_of(struct ebprof_point *const *points, size_t count) {
    struct sums sums = {0};
    for (size_t i = 0; i < count; i++) {
        assert_true(points[i]->at_ns >= sums.end_ns);
        sums.calls += points[i]->calls;
        sums.length_ns += points[i]->length_ns;
        sums.end_ns = points[i]->at_ns + points[i]->length_ns;
    }
    return sums;
}

#define SUMS(owner) sums_of((owner)->history.items, (owner)->history.count)

// Times spread over ten octaves, which shift from second to second, so that joining is hard.
static void joined_points_keep_their_quantiles(void **state) {
    (void)state;
    enum { SECONDS = 1000 };
    uint64_t seed = 7;
    struct ebprof_profile *profile = profile_new();
    struct history *history = history_new();
    struct ebprof_row *row = sample_function(profile, "f", 0, 0, &seed);
    static struct ebprof_histogram seconds[SECONDS];
    for (size_t second = 0; second < SECONDS; second++) {
        uint64_t scale = 100 + random_below(&seed, 200);
        for (int call = 0; call < 500; call++) {
            uint64_t ns = (uint64_t)((double)scale * exp2((double)random_below(&seed, 1000) / 100));
            assert_true(histogram_record(&seconds[second], ns));
        }
        assert_true(histogram_add(&row->times, &seconds[second]));
        profile->duration_ns += NS_PER_SECOND;
        assert_true(history_note(history, profile, 0));
    }
    assert_true(history_fill(history, profile, 0));
    assert_int_equal(row->history.count, 128);
    list_each (each, &row->history) {
        const struct ebprof_point *point = *each;
        struct ebprof_histogram truth = {0};
        assert_in_range(point->length_ns / NS_PER_SECOND, 1, 16);
        for (uint64_t ns = 0; ns < point->length_ns; ns += NS_PER_SECOND) {
            assert_true(histogram_add(&truth, &seconds[(point->at_ns + ns) / NS_PER_SECOND]));
            histogram_clear(&seconds[(point->at_ns + ns) / NS_PER_SECOND]);
        }
        assert_int_equal(point->calls, truth.count);
        assert_int_equal(point->sum_ns, truth.sum);
        assert_in_range(point->median_ns, histogram_quantile(&truth, 0.47),
                        histogram_quantile(&truth, 0.53));
        assert_in_range(point->p99_ns, histogram_quantile(&truth, 0.985),
                        histogram_quantile(&truth, 0.995));
        histogram_clear(&truth);
    }
    history_free(history);
    profile_free(profile);
}

static void many_rows_stay_bounded_and_keep_every_call(void **state) {
    (void)state;
    enum { ROWS = 600, SECONDS = 200 };
    uint64_t seed = 1;
    struct ebprof_profile *profile = profile_new();
    struct history *history = history_new();
    for (int i = 0; i < ROWS; i++)
        sample_function(profile, short_format("f%d", i / 2).text, 0, 0, &seed);
    struct ebprof_row *late = profile->functions.items[ROWS - 1];
    for (uint64_t second = 1; second <= SECONDS; second++) {
        for (size_t i = 0; i < ROWS - 1; i++)
            sample_calls(profile->functions.items[i], 1 + i % 2, 1000, &seed);
        sample_calls(late, second > SECONDS / 2, 1000000, &seed);
        profile->duration_ns += NS_PER_SECOND;
        assert_true(history_note(history, profile, 0));
    }
    assert_true(history_fill(history, profile, 0));
    uint64_t points = 0, calls = 0;
    list_each (row, &profile->functions) {
        assert_int_equal(SUMS(*row).calls, (*row)->times.count);
        assert_int_equal(SUMS(*row).length_ns, profile->duration_ns);
        assert_int_equal(SUMS(*row).end_ns, profile->duration_ns);
        assert_in_range((*row)->history.count, 8, 128);
        points += (*row)->history.count;
        calls += (*row)->times.count;
    }
    assert_in_range(points, ROWS, 32 * 128 + 8192);
    assert_int_equal(SUMS(profile).calls, calls);
    assert_int_equal(late->history.items[0]->calls, 0);

    profile->started_unix_ns++;
    assert_true(history_fill(history, profile, 0));
    assert_int_equal(profile->history.count, 1);
    history_free(history);
    profile_free(profile);
}

// The run pauses from 300 s to 400 s. One row is added at 100 s, and another removed then.
static void what_was_not_recorded_is_a_gap(void **state) {
    (void)state;
    uint64_t seed = 1, skipped_ns = 0;
    struct ebprof_profile *profile = profile_new();
    struct history *history = history_new();
    struct ebprof_row *added = sample_function(profile, "added", 0, 0, &seed);
    struct ebprof_row *removed = sample_function(profile, "removed", 0, 0, &seed);
    for (uint64_t second = 0; second < 600; second++) {
        removed->removed = second >= 100;
        (removed->removed ? removed : added)->absent_ns += NS_PER_SECOND;
        sample_calls(removed, !removed->removed, 1000, &seed);
        sample_calls(added, second >= 500, 1000, &seed);
        skipped_ns = second >= 300 ? 100 * NS_PER_SECOND : 0;
        profile->duration_ns += NS_PER_SECOND;
        assert_true(history_note(history, profile, skipped_ns));
    }
    assert_true(history_fill(history, profile, skipped_ns));
    assert_int_equal(SUMS(profile).length_ns, 600 * NS_PER_SECOND);
    assert_int_equal(SUMS(profile).end_ns, 700 * NS_PER_SECOND);
    assert_int_equal(SUMS(removed).end_ns, 100 * NS_PER_SECOND);
    assert_int_equal(added->history.items[0]->at_ns, 100 * NS_PER_SECOND);
    assert_int_equal(SUMS(added).length_ns, 500 * NS_PER_SECOND);
    list_each (point, &added->history)
        assert_true((*point)->at_ns + (*point)->length_ns <= 300 * NS_PER_SECOND ||
                    (*point)->at_ns >= 400 * NS_PER_SECOND);
    history_free(history);
    profile_free(profile);
}

static void frequent_snapshots_make_no_slivers(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *profile = profile_new();
    struct history *history = history_new();
    struct ebprof_row *row = sample_function(profile, "f", 0, 0, &seed);
    for (int i = 0; i < 97; i++) {
        sample_calls(row, 1, 1000, &seed);
        profile->duration_ns += 10 * NS_PER_MS;
        assert_true(history_fill(history, profile, 0));
        assert_int_equal(SUMS(row).calls, row->times.count);
    }
    assert_int_equal(row->history.count, 12);
    assert_int_equal(row->history.items[11]->length_ns, 90 * NS_PER_MS);
    history_free(history);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joined_points_keep_their_quantiles),
        cmocka_unit_test(many_rows_stay_bounded_and_keep_every_call),
        cmocka_unit_test(what_was_not_recorded_is_a_gap),
        cmocka_unit_test(frequent_snapshots_make_no_slivers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
