#include <string.h>

#include "base/text.h"
#include "model/diff.h"
#include "model/profile.h"
#include "sample_profile.h"
#include "unit.h"

// Usual calls, and slow ones for a tail.
struct run {
    uint64_t calls, ns, slow_calls, slow_ns;
};

static struct ebprof_profile *profile_of(struct run run, uint64_t *seed) {
    struct ebprof_profile *profile = profile_new();
    struct ebprof_row *row = sample_function(profile, "f", run.calls, run.ns, seed);
    sample_calls(row, run.slow_calls, run.slow_ns, seed);
    profile_finish(profile);
    return profile;
}

static struct diff diff_of(struct ebprof_profile *before, struct ebprof_profile *after) {
    struct ebprof_diff_options options = {.has_limit = true, .limit_percent = 10};
    struct diff diff;
    assert_int_equal(diff_profiles(&diff, before, after, &options, NULL), 0);
    profile_free(before);
    profile_free(after);
    return diff;
}

// `expected` has words for the text, the JSON and the CSV. Frees the profiles.
static void assert_one_regression(struct ebprof_profile *before, struct ebprof_profile *after,
                                  const char *const *expected, const char *new_row) {
    for (enum ebprof_format format = EBPROF_FORMAT_TEXT; format <= EBPROF_FORMAT_CSV; format++) {
        struct ebprof_diff_options options = {
            .size = sizeof options, .format = format, .has_limit = true, .limit_percent = 10};
        char *text = NULL;
        size_t size;
        FILE *stream = open_memstream(&text, &size);
        assert_int_equal(ebprof_profile_diff(before, after, &options, stream, NULL), 1);
        fclose(stream);
        assert_non_null(strstr(text, expected[format]));
        assert_non_null(strstr(text, new_row));
        assert_null(strchr(text, '\x1b'));
        free(text);
    }
    profile_free(before);
    profile_free(after);
}

static void shifts_are_told_from_noise(void **state) {
    (void)state;
    static const struct {
        struct run before, after;
        enum verdict verdict;
        int regressions;
    } cases[] = {
        {{200, 10000, 0, 0}, {200, 12000, 0, 0}, VERDICT_WORSE, 1},
        {{8, 10000, 0, 0}, {8, 20000, 0, 0}, VERDICT_WORSE, 1},
        {{5000, 10000, 0, 0}, {5000, 10750, 0, 0}, VERDICT_WORSE, 0}, // Under the limit.
        {{5000, 10000, 0, 0}, {5000, 10200, 0, 0}, VERDICT_SAME, 0},  // Certain, and too small.
        {{200, 10000, 0, 0}, {200, 5000, 0, 0}, VERDICT_BETTER, 0},
        {{200, 10000, 0, 0}, {2000, 10000, 0, 0}, VERDICT_SAME, 0},
        {{500, 20, 0, 0}, {500, 45, 0, 0}, VERDICT_SAME, 0}, // Under the resolution.
        {{2, 10000, 0, 0}, {2, 30000, 0, 0}, VERDICT_UNSURE, 0},
        {{2000, 10000, 0, 0}, {1940, 10000, 60, 900000}, VERDICT_WORSE, 1}, // In p99 alone.
        {{200, 10000, 0, 0}, {160, 10000, 40, 900000}, VERDICT_WORSE, 1},   // In p90.
        {{200, 10000, 0, 0}, {196, 10000, 4, 900000}, VERDICT_SAME, 0},     // A few outliers.
        {{101, 1000, 99, 90000}, {99, 1000, 101, 90000}, VERDICT_SAME, 0},  // The median jumps.
        {{0, 0, 0, 0}, {9, 1000, 0, 0}, VERDICT_NEW, 0},
        {{9, 1000, 0, 0}, {0, 0, 0, 0}, VERDICT_GONE, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t seed = i;
        struct ebprof_profile *before = profile_of(cases[i].before, &seed);
        struct diff diff = diff_of(before, profile_of(cases[i].after, &seed));
        if (diff.rows.items[0].verdict != cases[i].verdict)
            print_error("case %zu\n", i);
        assert_int_equal(diff.rows.items[0].verdict, cases[i].verdict);
        assert_int_equal(diff.regressions, cases[i].regressions);
        diff_clear(&diff);
    }
}

static void runs_of_one_distribution_seldom_differ(void **state) {
    (void)state;
    int alarms = 0;
    for (uint64_t run = 0, seed = 0; run < 1000; run++) {
        struct run same = {.calls = 5 + run % 100, .ns = 10000};
        struct ebprof_profile *before = profile_of(same, &seed);
        struct diff diff = diff_of(before, profile_of(same, &seed));
        alarms += diff.rows.items[0].verdict <= VERDICT_BETTER;
        diff_clear(&diff);
    }
    assert_in_range(alarms, 0, 2);
}

static void add_category(struct ebprof_row *row, size_t key, struct run run, uint64_t *seed) {
    struct ebprof_row *category = list_push_new(&row->categories);
    assert_non_null(category);
    category->name = text_format("%zu", key);
    sample_calls(category, run.calls, run.ns, seed);
}

static void a_category_regresses_though_its_row_does_not(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *profiles[2];
    for (size_t i = 0; i < 2; i++) {
        profiles[i] = profile_of((struct run){.calls = 20000, .ns = 10000}, &seed);
        struct ebprof_row *row = profiles[i]->functions.items[0];
        add_category(row, 1, (struct run){.calls = 100, .ns = i ? 1000000 : 50000}, &seed);
        add_category(row, 2 + i, (struct run){.calls = 100, .ns = 10000}, &seed);
    }
    const char *expected[] = {"f[1] [category]  REGRESSION", "\"parent\":\"f\",\"key\":\"1\"",
                              "f[1],/usr/bin/model,category,slower,true"};
    assert_one_regression(profiles[0], profiles[1], expected, "f[3]");
}

static void many_categories_seldom_differ(void **state) {
    (void)state;
    int alarms = 0;
    for (uint64_t run = 0, seed = 0; run < 40; run++) {
        struct ebprof_profile *profiles[2];
        for (size_t i = 0; i < 2; i++) {
            profiles[i] = profile_of((struct run){0}, &seed);
            for (size_t key = 0; key < 256; key++)
                add_category(profiles[i]->functions.items[0], key,
                             (struct run){.calls = 5 + run % 10, .ns = 10000}, &seed);
        }
        struct diff diff = diff_of(profiles[0], profiles[1]);
        assert_int_equal(diff.rows.count, 257);
        alarms += diff.rows.items[0].verdict <= VERDICT_BETTER;
        diff_clear(&diff);
    }
    assert_in_range(alarms, 0, 1);
}

static void a_heap_regresses_by_growing_and_not_by_a_longer_watch(void **state) {
    (void)state;
    struct ebprof_profile *after = sample_profile(1);
    after->duration_ns *= 3;
    after->heap->totals.allocations *= 3;
    after->heap->totals.allocated_bytes *= 3;
    after->heap->totals.peak_bytes *= 2;
    after->heap->sites.items[1]->live_bytes += 100;
    struct diff diff = diff_of(sample_profile(1), after);
    assert_int_equal(diff.regressions, 1);
    assert_string_equal(diff.heap.items[0].key, "peak_bytes");
    assert_true(diff.heap.items[0].shift.regression);
    assert_int_equal(diff.sites.count, 1);
    diff_clear(&diff);
}

static void a_callers_shift_is_doubted_when_calibrations_differ(void **state) {
    (void)state;
    for (size_t differ = 0; differ < 2; differ++) {
        uint64_t seed = 1;
        struct ebprof_profile *after = sample_profile(1);
        sample_calls(after->functions.items[0], 300, 90000000, &seed);
        after->calibration.items[0]->ns += differ * 200;
        struct diff diff = diff_of(sample_profile(1), after);
        assert_int_equal(strstr(diff.warnings.items[0], "calibrations") != NULL, differ);
        diff_clear(&diff);
    }
}

static void every_output_names_the_regression(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *before = sample_profile(1), *after = sample_profile(1);
    sample_calls(after->spans.items[0], 300, 90000000, &seed);
    sample_function(after, "arrived", 5, 100, &seed);
    const char *expected[] = {"step [span]  REGRESSION", "\"regression\":true",
                              "step,,span,slower,true"};
    assert_one_regression(before, after, expected, "arrived");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shifts_are_told_from_noise),
        cmocka_unit_test(runs_of_one_distribution_seldom_differ),
        cmocka_unit_test(a_category_regresses_though_its_row_does_not),
        cmocka_unit_test(many_categories_seldom_differ),
        cmocka_unit_test(a_heap_regresses_by_growing_and_not_by_a_longer_watch),
        cmocka_unit_test(a_callers_shift_is_doubted_when_calibrations_differ),
        cmocka_unit_test(every_output_names_the_regression),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
