// A row's uncertainty through merges, intervals, old reports and comparisons.
#include "unit.h"

#include "model/combine.h"
#include "model/diff.h"
#include "model/profile.h"
#include "sample_profile.h"

// A median of 64 ms or a little more, of which a bucket is about 1 ms.
enum { MS = 1000000, CALL_NS = 64 * MS };

static struct ebprof_profile *profile_of(uint64_t calls, uint64_t ns, uint64_t beneath_ns) {
    uint64_t seed = 1;
    struct ebprof_profile *profile = profile_new();
    struct ebprof_row *row = sample_function(profile, "query", calls, ns, &seed);
    row->probe_cost_beneath_ns = beneath_ns;
    row->probe_cost_error_percent = 50;
    profile_finish(profile);
    return profile;
}

// Frees the profile.
static void assert_uncertainty(struct ebprof_profile *profile, uint64_t ms) {
    assert_int_equal(profile->functions.items[0]->uncertainty_ns / MS, ms);
    profile_free(profile);
}

static void a_merge_and_an_interval_have_that_of_their_own_calls(void **state) {
    (void)state;
    struct ebprof_profile *quiet = profile_of(100, CALL_NS, 0), *merged;
    struct ebprof_profile *crowded = profile_of(100, CALL_NS, 100 * 40ULL * MS);
    const struct ebprof_profile *runs[] = {quiet, crowded};
    assert_int_equal(profile_merge(runs, 2, &merged, NULL), 0);
    assert_uncertainty(profile_interval(quiet, merged), 21);
    assert_uncertainty(profile_interval(crowded, merged), 1);
    assert_uncertainty(merged, 11);
    assert_uncertainty(crowded, 21);
    assert_uncertainty(quiet, 1);
}

static void an_old_report_has_its_resolution(void **state) {
    (void)state;
    struct ebprof_profile *profile = profile_of(100, CALL_NS, 0);
    profile->functions.items[0]->resolution_ns = 5ULL * MS;
    profile_finish(profile);
    assert_uncertainty(profile, 6);
}

static void a_shift_that_probes_could_explain_is_unsure(void **state) {
    (void)state;
    for (uint64_t crowded = 0; crowded < 2; crowded++) {
        struct ebprof_profile *before = profile_of(100, CALL_NS, crowded * 100 * 60 * MS);
        struct ebprof_profile *after = profile_of(100, 80ULL * MS, 0);
        struct diff diff;
        struct ebprof_diff_options options = {.size = sizeof options};
        assert_int_equal(diff_profiles(&diff, before, after, &options, NULL), 0);
        assert_int_equal(diff.rows.items[0].verdict, crowded ? VERDICT_UNSURE : VERDICT_WORSE);
        diff_clear(&diff);
        profile_free(before);
        profile_free(after);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_merge_and_an_interval_have_that_of_their_own_calls),
        cmocka_unit_test(an_old_report_has_its_resolution),
        cmocka_unit_test(a_shift_that_probes_could_explain_is_unsure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
