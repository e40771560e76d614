// --listen is no part of the library, so its ratchet is compiled in here.
#include "cli/ratchet.c" // NOLINT(bugprone-suspicious-include)

#include "model/causes.h"
#include "model/layout.h"
#include "model/profile.h"
#include "sample_profile.h"
#include "unit.h"

#define FORWARD(metric) "\nebprof_function_" metric "{function=\"forward\",object=\"model\"} "
#define LOST "\nebprof_lost_total{reason=\"unknown_tail_call\"} "

static char *rendered(const struct ebprof_profile *profile) {
    return sample_written(profile,
                          (struct ebprof_write_options){.format = EBPROF_FORMAT_PROMETHEUS}, NULL);
}

static char *served(struct ratchet *ratchet, struct ebprof_profile *profile) {
    assert_true(ratchet_apply(ratchet, profile));
    return rendered(profile);
}

// Serves a profile in which all that can fall is `value`, and checks the counters and a gauge.
static void assert_serves(struct ratchet *ratchet, uint64_t start, uint64_t value, int counter) {
    struct ebprof_profile *profile = sample_profile(1);
    struct ebprof_row *row = profile->functions.items[0];
    profile->started_unix_ns = start;
    row->untimed = row->unfinished = value;
    row->self_ns = row->total_ns = value * 1000000000;
    assert_true(profile_add_loss(profile, "unknown_tail_call", value, NULL));
    char *page = served(ratchet, profile);
    const struct {
        const char *series;
        long value;
    } expected[] = {
        {FORWARD("untimed_calls_total"), counter},
        {FORWARD("self_seconds_total"), counter},
        {FORWARD("time_seconds_total"), counter},
        {FORWARD("unfinished_calls"), (long)value},
        {LOST, value ? counter : -1},
    };
    for (size_t i = 0; i < sizeof expected / sizeof expected[0]; i++) {
        const char *at = strstr(page, expected[i].series);
        assert_int_equal(at ? strtol(at + strlen(expected[i].series), NULL, 10) : -1,
                         expected[i].value);
    }
    free(page);
    profile_free(profile);
}

static void counters_fall_only_at_a_reset(void **state) {
    (void)state;
    struct ratchet ratchet = {0};
    assert_serves(&ratchet, 1, 10, 10);
    assert_serves(&ratchet, 1, 9, 10);
    assert_serves(&ratchet, 1, 0, 10);
    assert_serves(&ratchet, 1, 2, 10);
    assert_serves(&ratchet, 1, 11, 11);
    assert_serves(&ratchet, 2, 3, 3);
    assert_serves(&ratchet, 2, 1, 3);
    ratchet_clear(&ratchet);
}

static void a_page_on_which_nothing_fell_is_unchanged(void **state) {
    (void)state;
    struct ratchet ratchet = {0};
    struct ebprof_profile *profile = sample_profile(1);
    for (uint64_t scrape = 0, seed = 1; scrape < 3; scrape++) {
        char *plain = rendered(profile), *page = served(&ratchet, profile);
        assert_string_equal(page, plain);
        free(plain);
        free(page);
        sample_calls(profile->functions.items[1], 10, 1000, &seed);
    }
    ratchet_clear(&ratchet);
    profile_free(profile);
}

// The value of each counter on a page, in order.
static size_t counters_on(const char *page, double values[], size_t room) {
    size_t count = 0;
    for (const char *line = page, *end; (end = strchr(line, '\n')); line = end + 1)
        if (*line != '#' && memmem(line, strcspn(line, "{ "), "_total", 6) && count < room)
            values[count++] = strtod(memrchr(line, ' ', (size_t)(end - line)), NULL);
    return count;
}

static void halve_sums(const struct layout *layout, void *record) {
    for (struct walk walk = {.layout = layout}; walk_next(&walk);) {
        void *member = (char *)record + walk.offset;
        if (walk.field->type == FIELD_U64 && walk.field->rule == SUM)
            *(uint64_t *)member /= 2;
        else if (walk.field->type == FIELD_CAUSES)
            each_cause (cause)
                ((uint64_t *)member)[cause] /= 2;
        else if (walk.field->type == FIELD_RECORD && pointer_at(member))
            halve_sums(walk.field->layout, pointer_at(member));
        else if (walk.field->type == FIELD_RECORDS)
            for (size_t i = 0; i < pointers_at(member).count; i++)
                halve_sums(walk.field->layout, pointers_at(member).items[i]);
    }
}

static void no_counter_on_the_page_is_forgotten(void **state) {
    (void)state;
    enum { ROOM = 1000 };
    static double values[2][ROOM];
    struct ratchet ratchet = {0};
    struct ebprof_profile *profile = sample_profile(1);
    size_t counts[2];
    for (size_t i = 0; i < 2; i++) {
        char *page = served(&ratchet, profile);
        counts[i] = counters_on(page, values[i], ROOM);
        free(page);
        halve_sums(&profile_layout, profile);
    }
    assert_in_range(counts[0], 50, ROOM - 1);
    assert_int_equal(counts[1], counts[0]);
    assert_memory_equal(values[0], values[1], sizeof values[0]);
    ratchet_clear(&ratchet);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_fall_only_at_a_reset),
        cmocka_unit_test(no_counter_on_the_page_is_forgotten),
        cmocka_unit_test(a_page_on_which_nothing_fell_is_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
