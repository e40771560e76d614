#include <math.h>
#include <stdlib.h>

#include "base/counter.h"
#include "base/list.h"
#include "model/histogram.h"
#include "model/profile.h"
#include "sample_profile.h"
#include "unit.h"

static int compare_values(const void *left, const void *right) {
    return ORDER_OF(*(const uint64_t *)left, *(const uint64_t *)right);
}

static uint64_t any_size(uint64_t *seed) {
    uint64_t shift = 12 + random_below(seed, 52);
    return random_next(seed) >> shift;
}

static void assert_same_buckets(const struct ebprof_histogram *a,
                                const struct ebprof_histogram *b) {
    assert_int_equal(a->count, b->count);
    assert_int_equal(a->sum, b->sum);
    assert_int_equal(a->buckets.count, b->buckets.count);
    for (size_t i = 0; i < a->buckets.count; i++) {
        assert_int_equal(a->buckets.items[i].index, b->buckets.items[i].index);
        assert_int_equal(a->buckets.items[i].count, b->buckets.items[i].count);
    }
}

static void quantiles_are_within_one_percent(void **state) {
    (void)state;
    for (uint64_t run = 0; run < 100; run++) {
        uint64_t seed = run, values[500], count = 1 + random_below(&seed, 500);
        struct ebprof_histogram histogram = {0};
        for (size_t i = 0; i < count; i++)
            assert_true(histogram_record(&histogram, values[i] = any_size(&seed)));
        qsort(values, count, sizeof *values, compare_values);
        assert_int_equal(ebprof_histogram_quantile(&histogram, 0), values[0]);
        assert_int_equal(ebprof_histogram_quantile(&histogram, 1), values[count - 1]);
        for (uint64_t percent = 1; percent < 100; percent++) {
            uint64_t truth = values[(percent * count + 99) / 100 - 1];
            assert_in_range(ebprof_histogram_quantile(&histogram, (double)percent / 100),
                            truth - truth / 100, truth + truth / 100);
        }
        histogram_clear(&histogram);
    }
}

static void extremes_do_not_wrap(void **state) {
    (void)state;
    struct ebprof_histogram histogram = {0};
    assert_int_equal(ebprof_histogram_quantile(&histogram, 0.5), 0);
    for (int i = 0; i < 3; i++)
        assert_true(histogram_record(&histogram, UINT64_MAX));
    assert_int_equal(histogram.sum, UINT64_MAX);
    assert_int_equal(ebprof_histogram_quantile(&histogram, 0.5), UINT64_MAX);
    assert_int_equal(ebprof_histogram_quantile(&histogram, NAN), UINT64_MAX);
    histogram_clear(&histogram);
}

static void subtracting_undoes_adding(void **state) {
    (void)state;
    for (uint64_t run = 0; run < 100; run++) {
        uint64_t seed = run;
        struct ebprof_histogram parts[2] = {0}, whole = {0}, sum = {0}, rest = {0};
        for (int i = 0; i < 200; i++) {
            uint64_t value = any_size(&seed);
            assert_true(histogram_record(&parts[random_below(&seed, 2)], value));
            assert_true(histogram_record(&whole, value));
        }
        assert_true(histogram_add(&sum, &parts[0]) && histogram_add(&sum, &parts[1]));
        assert_same_buckets(&sum, &whole);
        assert_true(sum.min == whole.min && sum.max == whole.max);
        assert_true(histogram_subtract(&rest, &parts[0], &whole));
        assert_same_buckets(&rest, &parts[1]);
        assert_in_range(rest.max, parts[1].max - parts[1].max / 100,
                        parts[1].max + parts[1].max / 100);
        struct ebprof_histogram *all[] = {&parts[0], &parts[1], &whole, &sum, &rest};
        for (size_t i = 0; i < 5; i++)
            histogram_clear(all[i]);
    }
}

static void octaves_come_in_any_order_with_stale_ends(void **state) {
    (void)state;
    struct ebprof_histogram histogram = {0};
    uint64_t counts[BUCKETS_PER_OCTAVE] = {[3] = 2}, none[BUCKETS_PER_OCTAVE] = {0};
    assert_true(histogram_add_octave(&histogram, 5, counts, 2150, UINT64_MAX, 0));
    assert_true(histogram_add_octave(&histogram, 0, counts, 6, 3, 3));
    assert_true(histogram_add_octave(&histogram, 5, counts, 2150, 1074, 1076));
    assert_true(histogram_add_octave(&histogram, 9, none, 1, 0, UINT64_MAX));
    assert_int_equal(histogram.count, 6);
    assert_int_equal(histogram.sum, 4306);
    assert_int_equal(histogram.buckets.count, 2);
    assert_int_equal(histogram.min, 3);
    assert_int_equal(bucket_index(histogram.max), 5 * BUCKETS_PER_OCTAVE + 3);
    histogram_clear(&histogram);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_are_within_one_percent),
        cmocka_unit_test(extremes_do_not_wrap),
        cmocka_unit_test(subtracting_undoes_adding),
        cmocka_unit_test(octaves_come_in_any_order_with_stale_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
