// What a probe is taken to cost, from measurements that a busy machine disturbs.
#include "unit.h"

#include "kernel/cost_series.h"

static void a_slow_spell_is_spread_and_no_cost(void **state) {
    (void)state;
    struct cost_series series = {0};
    cost_series_add(&series, 9000);
    cost_series_add(&series, 5000);
    cost_series_add(&series, 9000);
    assert_int_equal(cost_series_cost(&series), 5000);
    assert_int_equal(cost_series_spread(&series), 4000);
    cost_series_add(&series, 5200);
    assert_int_equal(cost_series_cost(&series), 5100);
}

static void a_lasting_change_is_followed(void **state) {
    (void)state;
    struct cost_series series = {0};
    assert_int_equal(cost_series_cost(&series), 0);
    cost_series_add(&series, 1000);
    assert_int_equal(cost_series_spread(&series), 0);
    for (int i = 0; i < COST_SERIES_RECENT; i++) {
        assert_int_equal(cost_series_cost(&series), 1000);
        cost_series_add(&series, 1500);
    }
    assert_int_equal(cost_series_cost(&series), 1500);
    cost_series_add(&series, 900);
    assert_int_equal(cost_series_cost(&series), 900);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_spell_is_spread_and_no_cost),
        cmocka_unit_test(a_lasting_change_is_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
