// From the entries of the kernel's maps to a profile's rows and tree.
#include "unit.h"

#include <string.h>

#include "model/profile.h"
#include "stats/stats.h"
#include "stats/tree.h"

enum { EPOCH = 3 };
enum { HIDDEN, OUTER, INNER, GROUP, ROWS };

static struct ebprof_profile *profile;
static struct stats *stats;

static int set_up(void **state) {
    (void)state;
    static const struct row_label labels[ROWS] = {
        [OUTER] = {ROW_OF_FUNCTION, "outer", .groups = 1, .by = {.style = STYLE_SIGNED},
                   .value = {.style = STYLE_SIGNED}},
        [INNER] = {ROW_OF_FUNCTION, "inner", .groups = 1, .by = {.style = STYLE_SIGNED}},
        [GROUP] = {ROW_OF_GROUP, .name = "both"},
    };
    profile = profile_new();
    stats = stats_new(profile, EPOCH, ROWS);
    for (uint32_t row = 0; row < ROWS; row++)
        if (!stats_add_row(stats, row, &labels[row]))
            return -1;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    stats_free(stats);
    profile_free(profile);
    return 0;
}

// `octave` has all but the duration.
static void add_call(uint32_t epoch_row, uint16_t category, uint64_t duration_ns,
                     struct octave octave) {
    unsigned bucket = bucket_index(duration_ns);
    struct octave_key key = {epoch_row, category, bucket / BUCKETS_PER_OCTAVE, 0, 0};
    octave.sum = octave.max = octave.last = duration_ns;
    octave.inverted_min = ~duration_ns;
    octave.counts[bucket % BUCKETS_PER_OCTAVE] = 1;
    assert_true(stats_add_octave(&key, &octave, stats));
}

// OUTER has `calm` calls of 100 ns, and three of 9,000 ns that INNER's probes disturbed.
static const struct ebprof_row *outer_over(bool inner_is_throttled, unsigned calm) {
    stats_free(stats);
    profile_free(profile);
    profile = profile_new();
    stats = stats_new(profile, EPOCH, GROUP);
    const struct row_label labels[GROUP] = {
        [OUTER] = {ROW_OF_FUNCTION, "outer", .cost_error_percent = 50, .nesting.was_disturbed = 1},
        [INNER] = {ROW_OF_FUNCTION, "inner", .nesting = {row_bits(OUTER), 1, 0},
                   .throttled = inner_is_throttled},
    };
    for (uint32_t row = 0; row < GROUP; row++)
        assert_true(stats_add_row(stats, row, &labels[row]));
    stats_add_counters(stats, OUTER, &(struct counters){.entries = calm + 3});
    stats_add_counters(stats, INNER, &(struct counters){.cost_ns = 60000});
    for (unsigned i = 0; i < calm; i++)
        add_call(EPOCH_ROW(EPOCH, OUTER), 0, 100, (struct octave){0});
    unsigned bucket = bucket_index(9000);
    struct octave_key key = {EPOCH_ROW(EPOCH, OUTER), 0, bucket / BUCKETS_PER_OCTAVE, 0, 1};
    struct octave octave = {27000, ~9000ULL, 9000, .beneath_ns = 60000};
    octave.counts[bucket % BUCKETS_PER_OCTAVE] = 3;
    assert_true(stats_add_octave(&key, &octave, stats) && stats_end_octaves(stats));
    for (unsigned disturbed = !calm; disturbed < 2; disturbed++)
        assert_true(stats_add_share(&(struct share_key){key.epoch_row, 7, disturbed},
                                    &(struct share){.calls = disturbed ? 3 : calm}, stats));
    assert_true(stats_finish(stats));
    profile_finish(profile);
    const struct ebprof_row *row = stats_row(stats, OUTER);
    assert_int_equal(row->unfinished, 0);
    assert_int_equal(row->estimated_calls, calm + 3);
    assert_int_equal(row->processes.count, 1);
    assert_int_equal(row->processes.items[0]->calls, row->times.count);
    return row;
}

static void disturbed_calls_are_left_out_only_over_a_throttled_row(void **state) {
    (void)state;
    const struct ebprof_row *row = outer_over(true, 2);
    assert_true(row->throttled && !row->doubtful);
    assert_int_equal(row->times.count, 2);
    assert_int_equal(row->times.max, 100);
    row = outer_over(false, 2);
    assert_false(row->throttled);
    assert_int_equal(row->times.count, 5);
}

static void with_no_other_calls_they_stay_and_are_doubted(void **state) {
    (void)state;
    const struct ebprof_row *row = outer_over(true, 0);
    assert_true(!row->throttled && row->doubtful);
    assert_int_equal(row->uncertainty_ns, 10000 + 9000 / BUCKETS_PER_OCTAVE);
    assert_int_equal(row->costliest_beneath.count, 1);
    assert_string_equal(row->costliest_beneath.items[0], "inner");
}

static void octaves_of_this_epoch_add_up(void **state) {
    (void)state;
    add_call(EPOCH_ROW(EPOCH, OUTER), 0, 100, (struct octave){.last_at = 9, .value_sum = -5ULL});
    add_call(EPOCH_ROW(EPOCH, OUTER), 0, 5000,
             (struct octave){.last_at = 7, .callees_ns = 700, .recursive_ns = 100, .value_sum = 2});
    add_call(EPOCH_ROW(EPOCH - 1, OUTER), 0, 1, (struct octave){0});
    add_call(EPOCH_ROW(EPOCH + 1, OUTER), 0, 1, (struct octave){0});
    add_call(EPOCH_ROW(EPOCH, HIDDEN), 0, 1, (struct octave){0});
    add_call(EPOCH_ROW(EPOCH, ROWS), 0, 1, (struct octave){0});
    const struct ebprof_row *row = stats_row(stats, OUTER);
    assert_int_equal(row->times.count, 2);
    assert_int_equal(row->times.min, 100);
    assert_int_equal(row->times.max, 5000);
    assert_int_equal(row->total_ns, 5000);
    assert_int_equal(row->self_ns, 4400);
    assert_int_equal(row->last_ns, 100);
    assert_float_equal(row->value_sum, -3, 0);
    assert_int_equal(profile->functions.count, 2);
}

static void entries_without_a_return_are_unfinished(void **state) {
    (void)state;
    stats_add_counters(stats, OUTER, &(struct counters){.entries = 6, .untimed = 2, .cost_ns = 30});
    stats_add_counters(stats, INNER, &(struct counters){.untimed = -1ULL});
    stats_add_counters(stats, HIDDEN, &(struct counters){.cost_ns = 4});
    add_call(EPOCH_ROW(EPOCH, OUTER), 0, 100, (struct octave){0});
    assert_true(stats_finish(stats));
    assert_int_equal(stats_row(stats, OUTER)->unfinished, 3);
    assert_int_equal(stats_row(stats, INNER)->untimed, 0);
    assert_int_equal(stats_row(stats, INNER)->unfinished, 0);
    assert_int_equal(profile->probe_cost_ns, 34);
}

static void categories_are_named_by_their_type(void **state) {
    (void)state;
    add_call(EPOCH_ROW(EPOCH, OUTER), CATEGORY_FIRST, 100, (struct octave){0});
    add_call(EPOCH_ROW(EPOCH, INNER), CATEGORY_FIRST, 100, (struct octave){0});
    add_call(EPOCH_ROW(EPOCH, INNER), CATEGORY_NULL, 100, (struct octave){0});
    struct category category = {.id = CATEGORY_FIRST};
    memset(category.text, 'x', sizeof category.text);
    for (uint32_t row = OUTER; row <= INNER; row++, category.kind = FETCH_TERMINATED)
        assert_true(stats_add_category(&(struct category_key){-2ULL, EPOCH_ROW(EPOCH, row)},
                                       &category, stats));
    assert_string_equal(stats_category_name(stats, OUTER, CATEGORY_FIRST), "-2");
    assert_int_equal(strlen(stats_category_name(stats, INNER, CATEGORY_FIRST)), FETCH_TEXT_BYTES);
    assert_string_equal(stats_category_name(stats, INNER, CATEGORY_NULL), "(null)");
    assert_null(stats_category_name(stats, OUTER, CATEGORY_NULL));
    assert_int_equal(stats_row(stats, INNER)->times.count, 2);
}

static void a_group_counts_nested_members_once(void **state) {
    (void)state;
    add_call(EPOCH_ROW(EPOCH, OUTER), 0, 1000, (struct octave){.callees_ns = 600});
    add_call(EPOCH_ROW(EPOCH, INNER), 0, 400, (struct octave){0});
    add_call(EPOCH_ROW(EPOCH, INNER), 0, 50, (struct octave){0});
    stats_add_counters(stats, GROUP, &(struct counters){.group_total_ns = 1050});
    assert_true(stats_finish(stats));
    const struct ebprof_row *group = stats_row(stats, GROUP);
    assert_int_equal(group->members.count, 2);
    assert_int_equal(group->times.count, 3);
    assert_int_equal(group->total_ns, 1050);
    assert_int_equal(group->self_ns, 850);
}

static void throttle(uint32_t index, uint64_t estimated_calls) {
    stats_row(stats, index)->throttled = true;
    stats_row(stats, index)->estimated_calls = estimated_calls;
}

static void assert_estimates(const struct ebprof_row *row, uint64_t calls, uint64_t total_ns) {
    assert_true(row->throttled);
    assert_int_equal(row->estimated_calls, calls);
    assert_int_equal(row->estimated_total_ns, total_ns);
}

static void categories_and_groups_share_in_an_estimate(void **state) {
    (void)state;
    add_call(EPOCH_ROW(EPOCH, OUTER), CATEGORY_OTHER, 5000, (struct octave){0});
    add_call(EPOCH_ROW(EPOCH, INNER), CATEGORY_NULL, 400, (struct octave){0});
    add_call(EPOCH_ROW(EPOCH, INNER), CATEGORY_NULL, 400, (struct octave){0});
    add_call(EPOCH_ROW(EPOCH, INNER), CATEGORY_BAD_POINTER, 10, (struct octave){0});
    throttle(INNER, 300);
    assert_true(stats_finish(stats));
    profile_finish(profile);
    const struct ebprof_row *inner = stats_row(stats, INNER);
    assert_estimates(inner->categories.items[0], 200, 80000);
    assert_estimates(inner->categories.items[1], 100, 1000);
    const struct ebprof_row *group = stats_row(stats, GROUP);
    assert_estimates(group, 301, 86000);
    assert_false(group->categories.items[0]->throttled);
    assert_estimates(group->categories.items[1], 200, 80000);
}

static void what_a_nested_member_missed_is_in_its_group_already(void **state) {
    (void)state;
    add_call(EPOCH_ROW(EPOCH, OUTER), 0, 50000, (struct octave){.callees_ns = 400});
    add_call(EPOCH_ROW(EPOCH, INNER), 0, 400, (struct octave){0});
    throttle(INNER, 100);
    assert_true(stats_finish(stats));
    assert_estimates(stats_row(stats, GROUP), 101, 50000);
}

// Each node's number is its function, its key is that plus 1, and its parent has a lower number.
static void a_tree_in_any_order_comes_out_parents_first(void **state) {
    (void)state;
    enum { NODES = 300, STRIDE = 7 };
    uint64_t seed = 1, parents[NODES], totals[NODES], beneath[NODES] = {0};
    struct raw_tree raw = {0};
    for (size_t i = 0; i < NODES; i++) {
        size_t node = i * STRIDE % NODES;
        parents[node] = random_below(&seed, node + 1);
        totals[node] = random_below(&seed, 1000);
        assert_true(list_push(
            &raw, (struct raw_node){
                      node + 1, node, {.parent = parents[node], .total_ns = totals[node]}}));
    }
    // A node that is its own parent can be reached from nowhere.
    assert_true(list_push(&raw, (struct raw_node){NODES + 1, 0, {.parent = NODES + 1}}));
    assert_true(tree_fill(&raw, profile));
    list_free(&raw);
    for (size_t node = NODES; node-- > 0;) {
        totals[node] = totals[node] > beneath[node] ? totals[node] : beneath[node];
        if (parents[node])
            beneath[parents[node] - 1] += totals[node];
    }
    assert_int_equal(profile->tree.count, NODES);
    for (int64_t i = 0; i < NODES; i++) {
        const struct ebprof_tree_node *node = profile->tree.items[i];
        assert_true(node->parent < i);
        assert_int_equal(node->parent < 0 ? 0 : profile->tree.items[node->parent]->function + 1,
                         parents[node->function]);
        assert_int_equal(node->total_ns, totals[node->function]);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(octaves_of_this_epoch_add_up),
        TEST(entries_without_a_return_are_unfinished),
        TEST(disturbed_calls_are_left_out_only_over_a_throttled_row),
        TEST(with_no_other_calls_they_stay_and_are_doubted),
        TEST(categories_are_named_by_their_type),
        TEST(a_group_counts_nested_members_once),
        TEST(categories_and_groups_share_in_an_estimate),
        TEST(what_a_nested_member_missed_is_in_its_group_already),
        TEST(a_tree_in_any_order_comes_out_parents_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
