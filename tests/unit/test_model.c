// Derived stats, intervals and merging.
#include <errno.h>
#include <string.h>

#include "base/list.h"
#include "model/profile.h"
#include "sample_profile.h"
#include "unit.h"

#define row_of ebprof_profile_function

static struct ebprof_profile *merged(const struct ebprof_profile *a,
                                     const struct ebprof_profile *b) {
    struct ebprof_profile *sum = NULL;
    assert_int_equal(ebprof_profile_merge((const struct ebprof_profile *[]){a, b}, 2, &sum, NULL),
                     0);
    return sum;
}

static void free_all(struct ebprof_profile **profiles) {
    for (; *profiles; profiles++)
        profile_free(*profiles);
}

#define FREE_ALL(...) free_all((struct ebprof_profile *[]){__VA_ARGS__, NULL})

static void shares_are_of_the_right_wholes(void **state) {
    (void)state;
    struct ebprof_profile *profile = sample_profile(1);
    const struct ebprof_row *conv = row_of(profile, "conv"), *root = row_of(profile, "forward");
    double percent = 0, value_percent = 0, category_percent = 0;
    list_each (row, &profile->functions)
        percent += (*row)->percent;
    list_each (category, &conv->categories) {
        value_percent += (*category)->value_percent;
        category_percent += (*category)->percent;
    }
    assert_float_equal(percent, 100, 1e-4);
    assert_float_equal(value_percent, 100, 1e-4);
    assert_float_equal(category_percent, conv->percent, 1e-4);
    assert_float_equal(conv->calls_per_loop, 6, 1e-6);
    assert_float_equal(conv->root_percent, (100.0 * conv->total_ns / root->total_ns), 1e-4);
    assert_true(row_of(profile, "relu")->too_short && !conv->too_short);

    free(profile->root);
    profile->root = NULL;
    profile->functions.items[1]->total_ns = 2 * root->total_ns;
    profile_finish(profile);
    assert_float_equal(root->root_percent, 50, 1e-4);
    profile_free(profile);
}

static void spans_have_shares_of_their_own(void **state) {
    (void)state;
    struct ebprof_profile *profile = sample_profile(1);
    struct ebprof_row *span = profile->spans.items[0];
    span->has_value = true;
    span->value_sum = 1e12;
    free(profile->root);
    profile->root = NULL;
    profile_finish(profile);
    assert_float_equal(span->percent, 100, 1e-4);
    assert_float_equal(span->value_percent, 100, 1e-4);
    assert_float_equal(span->root_percent, 100, 1e-4);
    profile_free(profile);
}

static void loops_are_counted_by_the_estimates(void **state) {
    (void)state;
    struct ebprof_profile *profile = sample_profile(1);
    struct ebprof_row *root = profile->functions.items[0];
    const struct ebprof_row *relu = row_of(profile, "relu");
    assert_float_equal(relu->calls_per_loop, 9100, 1e-6);
    assert_float_equal(relu->ns_per_loop, (9100 * relu->mean_ns), 1);
    double root_percent = 100 * relu->ns_per_loop / root->mean_ns;
    assert_float_equal(relu->root_percent, root_percent, 1e-4);

    root->throttled = true;
    root->estimated_calls *= 2;
    root->estimated_total_ns *= 2;
    profile_finish(profile);
    assert_float_equal(relu->calls_per_loop, 4550, 1e-6);
    assert_float_equal(relu->root_percent, (root_percent / 2), 1e-4);
    assert_float_equal(root->root_percent, 100, 1e-4);
    profile_free(profile);
}

static void an_interval_holds_what_is_new(void **state) {
    (void)state;
    uint64_t seed = 9;
    struct ebprof_profile *earlier = sample_profile(1), *later = sample_profile(1), *interval;
    struct ebprof_row *conv = later->functions.items[1];
    sample_calls(conv, 7, 90000000, &seed);
    sample_calls(conv->categories.items[2], 7, 90000000, &seed);
    sample_function(later, "loaded_late", 3, 1000, &seed);
    later->duration_ns += 500;
    later->heap->totals.allocations += 4;
    assert_true(profile_add_warning(later, "news"));
    profile_finish(later);

    assert_int_equal(ebprof_profile_interval(earlier, later, &interval, NULL), 0);
    const struct ebprof_row *row = row_of(interval, "conv");
    assert_int_equal(interval->duration_ns, 500);
    assert_int_equal(row->times.count, 7);
    assert_in_range(row->times.min, 89000000, 113000000);
    assert_string_equal(row->categories.items[0]->name, hostile_names[1]);
    assert_int_equal(row->categories.items[0]->times.count, 7);
    assert_int_equal(row->categories.items[1]->times.count, 0);
    assert_int_equal(row_of(interval, "forward")->times.count, 0);
    assert_int_equal(row_of(interval, "loaded_late")->times.count, 3);
    assert_int_equal(interval->heap->totals.allocations, 4);
    assert_int_equal(interval->heap->totals.live_bytes, later->heap->totals.live_bytes);
    assert_int_equal(interval->slow_calls.count + interval->marks.count, 0);
    assert_int_equal(interval->warnings.count, 1);
    assert_int_equal(interval->lost.count, 1);
    assert_string_equal(interval->lost.items[0]->reason, "heap_blocks");
    FREE_ALL(earlier, later, interval);
}

static void an_interval_survives_a_reset(void **state) {
    (void)state;
    struct ebprof_profile *earlier = sample_profile(1), *later = sample_profile(2), *interval;
    later->started_unix_ns++;
    assert_int_equal(ebprof_profile_interval(earlier, later, &interval, NULL), 0);
    assert_int_equal(interval->duration_ns, later->duration_ns);
    assert_int_equal(row_of(interval, "conv")->times.sum, row_of(later, "conv")->times.sum);
    assert_int_equal(interval->warnings.count, 0);
    FREE_ALL(earlier, later, interval);
}

static void assert_same_stats(const struct ebprof_profile *a, const struct ebprof_profile *b) {
    for (int i = 0; i < 2; i++) {
        struct ebprof_write_options options = {
            .format = i ? EBPROF_FORMAT_PROMETHEUS : EBPROF_FORMAT_FOLDED,
        };
        char *left = sample_written(a, options, NULL), *right = sample_written(b, options, NULL);
        assert_string_equal(left, right);
        free(left);
        free(right);
    }
}

static void merging_is_commutative_and_associative(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 15; seed += 3) {
        struct ebprof_profile *a = sample_profile(seed), *b = sample_profile(seed + 1);
        struct ebprof_profile *c = sample_profile(seed + 2), *ab = merged(a, b), *ba = merged(b, a);
        struct ebprof_profile *bc = merged(b, c), *ab_c = merged(ab, c), *a_bc = merged(a, bc);
        assert_same_stats(ab, ba);
        assert_same_stats(ab_c, a_bc);
        assert_int_equal(ab_c->runs, 3);
        assert_int_equal(row_of(ab_c, "conv")->times.count, 1800);
        assert_int_equal(row_of(ab_c, "relu")->estimated_calls, 3 * 910000);
        assert_int_equal(ab_c->tree.count, a->tree.count);
        assert_int_equal(ab_c->groups.items[0]->members.count, 2);
        assert_int_equal(ab_c->heap->sites.count, a->heap->sites.count);
        assert_int_equal(ab_c->heap->sites.items[0]->live_blocks, 450);
        assert_int_equal(ab_c->lost.items[0]->count, 3 * 17);
        FREE_ALL(a, b, c, ab, ba, bc, ab_c, a_bc);
    }
}

static void rows_match_by_name_and_file_name(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *a = profile_new(), *b = profile_new();
    sample_function(a, "f", 10, 1000, &seed);
    sample_function(b, "g", 1, 1000, &seed);
    memcpy(sample_function(b, "f", 30, 1000000, &seed)->object, "/opt", 4);
    sample_function(b, "f", 5, 1000, &seed)->object[9] = 'y';
    sample_node(b, (struct ebprof_tree_node){.parent = -1, .function = 1, .calls = 30});
    b->raw = true;
    struct ebprof_profile *sum = merged(a, b);
    assert_int_equal(sum->functions.count, 3);
    assert_int_equal(row_of(sum, "f")->times.count, 40);
    assert_in_range(row_of(sum, "f")->median_ns, 1000000, 1250000);
    assert_int_equal(sum->tree.items[0]->function, 0);
    assert_non_null(strstr(sum->warnings.items[0], "--raw"));
    FREE_ALL(a, b, sum);
}

static void a_merge_that_overflows_is_refused(void **state) {
    (void)state;
    struct ebprof_profile *profile = sample_profile(1), *sum;
    const struct ebprof_profile *twice[] = {profile, profile};
    uint64_t *counters[] = {
        &profile->duration_ns,
        &profile->functions.items[0]->total_ns,
        &profile->functions.items[0]->times.sum,
        &profile->tree.items[0]->calls,
        &profile->heap->totals.allocated_bytes,
        &profile->lost.items[0]->count,
    };
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        uint64_t kept = *counters[i];
        *counters[i] = UINT64_C(1) << 63;
        assert_int_equal(ebprof_profile_merge(twice, 2, &sum, NULL), -EOVERFLOW);
        *counters[i] = kept;
    }
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_are_of_the_right_wholes),
        cmocka_unit_test(spans_have_shares_of_their_own),
        cmocka_unit_test(loops_are_counted_by_the_estimates),
        cmocka_unit_test(an_interval_holds_what_is_new),
        cmocka_unit_test(an_interval_survives_a_reset),
        cmocka_unit_test(merging_is_commutative_and_associative),
        cmocka_unit_test(rows_match_by_name_and_file_name),
        cmocka_unit_test(a_merge_that_overflows_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
