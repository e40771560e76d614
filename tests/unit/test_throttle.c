#include "unit.h"

#include <math.h>

#include "feature/budget/estimate.h"
#include "feature/budget/levels.h"

static const struct work window = {.cpu_ns = 40, .io_bytes = 1000, .io_calls = 100, .wall_ns = 100};

static void steady_io_is_preferred_to_cpu_time(void **state) {
    (void)state;
    struct work gap = {.cpu_ns = 800, .io_bytes = 30000, .io_calls = 3000, .wall_ns = 900};
    assert_float_equal(work_ratio(gap, window), 30, 1e-6);
    struct work little_io = window;
    little_io.io_calls = 2;
    assert_float_equal(work_ratio(gap, little_io), 20, 1e-6);
}

static void an_idle_target_goes_by_the_clock(void **state) {
    (void)state;
    assert_float_equal(work_ratio((struct work){.wall_ns = 900}, (struct work){.wall_ns = 100}), 9,
                       1e-6);
}

// A row's history so far.
struct course {
    struct estimate estimate;
    struct work now;
};

static void pass(struct course *course, struct work stretch) {
    struct work *now = &course->now;
    *now = (struct work){now->cpu_ns + stretch.cpu_ns,     now->io_bytes + stretch.io_bytes,
                         now->io_calls + stretch.io_calls, now->wall_ns + stretch.wall_ns,
                         now->cost_ns + stretch.cost_ns,   false};
}

// Returns the estimate at the end of the gap.
static double window_and_gap(struct course *course, struct work seen, double calls,
                             struct work gap) {
    estimate_begin_window(&course->estimate, course->now);
    pass(course, seen);
    course->estimate.window_calls = calls;
    estimate_begin_gap(&course->estimate, course->now);
    pass(course, gap);
    return estimate_unseen_calls(&course->estimate, course->now);
}

static const struct work long_gap = {800, 30000, 3000, 900, 0, false}, no_gap;

static void both_windows_count_towards_a_gap(void **state) {
    (void)state;
    struct course course = {0};
    assert_float_equal(window_and_gap(&course, window, 10, long_gap), 300, 1e-6);
    assert_float_equal(window_and_gap(&course, window, 30, no_gap), 600, 1e-6);
}

static void a_burst_stands_for_its_gap_only_until_the_next_window(void **state) {
    (void)state;
    struct course course = {.estimate.just_found = true};
    assert_float_equal(window_and_gap(&course, window, 1000, long_gap), 30000, 1e-6);
    struct course ended = course;
    assert_float_equal(window_and_gap(&course, window, 10, no_gap), 300, 1e-6);
    estimate_settle(&ended.estimate, ended.now);
    assert_float_equal(estimate_unseen_calls(&ended.estimate, ended.now), 30000, 1e-6);
}

static void windows_are_pooled_only_without_steady_io(void **state) {
    (void)state;
    struct course course = {0};
    struct work no_io = {.cpu_ns = 40, .wall_ns = 100}, gap = {.cpu_ns = 760, .wall_ns = 1900};
    window_and_gap(&course, no_io, 100, no_gap);
    assert_float_equal(window_and_gap(&course, no_io, 10, gap), 1000, 1e-6);
    course = (struct course){0};
    window_and_gap(&course, window, 100, no_gap);
    assert_float_equal(window_and_gap(&course, window, 10, long_gap), 300, 1e-6);
}

static void calls_shorter_than_their_probes_give_a_rough_estimate(void **state) {
    (void)state;
    struct work windows[] = {
        {10, 0, 0, 100, 90, false}, {50, 0, 0, 100, 50, false}, {10, 1000, 100, 100, 90, false}};
    for (int i = 0; i < 3; i++) {
        struct course course = {0};
        window_and_gap(&course, windows[i], 10, long_gap);
        assert_int_equal(estimate_is_rough(&course.estimate), i == 0);
    }
}

static void a_lagging_cpu_time_does_not_inflate_a_gap(void **state) {
    (void)state;
    struct work lagging = {.cpu_ns = -20, .wall_ns = 100, .cost_ns = 20};
    assert_float_equal(work_ratio((struct work){.cpu_ns = 800, .wall_ns = 800}, lagging), 20, 1e-6);
    struct work preempted = {.cpu_ns = 10, .wall_ns = 100, .cost_ns = 20, .cpu_is_exact = true};
    assert_float_equal(work_ratio((struct work){.cpu_ns = 800, .wall_ns = 800}, preempted), 80,
                       1e-6);
}

// Taking out the probes' cost can leave a CPU time of zero or less.
static struct work random_work(uint64_t *seed) {
    return (struct work){(double)random_below(seed, 5) - 2,  (double)random_below(seed, 3) * 1e6,
                         (double)random_below(seed, 3) * 10, (double)random_below(seed, 3) * 100,
                         (double)random_below(seed, 3),      random_below(seed, 2)};
}

static void an_estimate_is_finite_and_never_negative(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 10000; i++) {
        struct work gap = random_work(&seed), before = random_work(&seed),
                    after = random_work(&seed);
        struct course course = {0};
        window_and_gap(&course, before, 5, gap);
        double calls = window_and_gap(&course, after, 7, no_gap);
        assert_true(isfinite(calls) && calls >= 0);
        assert_true(gap.wall_ns > 0 || calls == 0);
    }
}

static void every_other_window_is_shallow_and_each_level_has_its_turn(void **state) {
    (void)state;
    static const uint32_t shallow[] = {1, 4, 1, 6, 1, 4, 1, 1};
    for (uint64_t window = 0; window < 16; window++) {
        assert_int_equal(window_level(window, 1 << 1 | 1 << 4 | 1 << 6),
                         window % 2 ? ALL_LEVELS : shallow[window / 2]);
        assert_int_equal(window_level(window, 0), ALL_LEVELS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_other_window_is_shallow_and_each_level_has_its_turn),
        cmocka_unit_test(steady_io_is_preferred_to_cpu_time),
        cmocka_unit_test(an_idle_target_goes_by_the_clock),
        cmocka_unit_test(both_windows_count_towards_a_gap),
        cmocka_unit_test(a_burst_stands_for_its_gap_only_until_the_next_window),
        cmocka_unit_test(calls_shorter_than_their_probes_give_a_rough_estimate),
        cmocka_unit_test(a_lagging_cpu_time_does_not_inflate_a_gap),
        cmocka_unit_test(windows_are_pooled_only_without_steady_io),
        cmocka_unit_test(an_estimate_is_finite_and_never_negative),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
