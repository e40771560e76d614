// How the hits of shared probes are laid to rows.
#include "unit.h"

#include "feature/tuning/usage.h"

enum { HIT_NS = 1000, ROWS = 3 };

// Each probe's address stands for its hits.
static struct probe_usage usage_of(const struct planned_probe *probe, void *context) {
    (void)context;
    return (struct probe_usage){probe->location.address, HIT_NS};
}

static void measure(struct planned_probe *probe, const uint32_t *users, size_t count,
                    struct row_usage *rows) {
    struct plan plan = {0};
    for (size_t i = 0; i < count; i++)
        assert_true(list_push(&plan.uses, (struct probe_use){probe, users[i]}));
    assert_true(usage_measure(&plan, usage_of, NULL, rows));
    list_free(&plan.uses);
}

static void a_shared_exit_serves_all_its_rows_and_each_once(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        uint64_t hits = 1000 + random_below(&seed, 9000);
        struct row_usage rows[ROWS] = {
            {0}, {.calls = random_below(&seed, 500)}, {.calls = 1 + random_below(&seed, 500)}};
        measure(&(struct planned_probe){.location.address = hits}, (uint32_t[]){1, 2, 1}, 3, rows);
        bool overhit = hits > 10 * (rows[1].calls + rows[2].calls);
        for (size_t row = 1; row < ROWS; row++) {
            assert_int_equal(rows[row].return_ns, hits * HIT_NS);
            assert_int_equal(rows[row].overhit_ns, overhit * hits * HIT_NS);
            assert_int_equal(rows[row].overhit_loop_ns, 0);
        }
        assert_in_range(rows[1].own_return_ns + rows[2].own_return_ns, hits * HIT_NS - 1,
                        hits * HIT_NS);
    }
}

static void an_entry_is_laid_only_to_its_own_row_and_no_move_saves_it(void **state) {
    (void)state;
    struct row_usage rows[ROWS] = {{0}, {.calls = 10}, {.calls = 10}};
    struct planned_probe entry = {.location.address = 5000,
                                  .wire = {.row = 1, .flags = PROBE_ENTRY}};
    measure(&entry, (uint32_t[]){1, 2}, 2, rows);
    assert_int_equal(rows[1].overhit_loop_ns, 5000 * HIT_NS);
    assert_int_equal(rows[1].return_ns + rows[2].return_ns + rows[2].overhit_ns, 0);
}

static void a_few_samples_prove_nothing(void **state) {
    (void)state;
    struct row_usage rows[ROWS] = {{0}, {.calls = 1}};
    measure(&(struct planned_probe){.location.address = HITS_PER_SAMPLE * 4UL}, (uint32_t[]){1}, 1,
            rows);
    assert_int_equal(rows[1].overhit_ns, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shared_exit_serves_all_its_rows_and_each_once),
        cmocka_unit_test(an_entry_is_laid_only_to_its_own_row_and_no_move_saves_it),
        cmocka_unit_test(a_few_samples_prove_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
