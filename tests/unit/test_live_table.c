// The live view is no part of the library, so its table is compiled in here.
#include "cli/tui/table.c" // NOLINT(bugprone-suspicious-include)

#include "unit.h"

static const char *const names[] = {"parse", "Parser::run", "store", "serve"};

static void add(struct table *table, uint64_t id, const char *name, double value, size_t parent) {
    struct entry entry = {.id = id, .name = name, .cells[1] = value, .parent = parent};
    assert_true(table_add(table, &entry));
}

static void add_random_forest(struct table *table, uint64_t *seed) {
    for (size_t i = 0, count = random_below(seed, 150); i < count; i++) {
        size_t parent = i && random_below(seed, 4) ? random_below(seed, i) : NO_ENTRY;
        double value = random_below(seed, 8) ? (double)random_below(seed, 10) : NAN;
        add(table, i, names[random_below(seed, 4)], value, parent);
    }
}

static bool leads_to_a_parser(const struct table *table, size_t index) {
    for (size_t i = index; i < table->count; i++) {
        bool parser = table->items[i].name == names[0] || table->items[i].name == names[1];
        for (size_t above = i; parser && above != NO_ENTRY; above = table->items[above].parent)
            if (above == index)
                return true;
    }
    return false;
}

// A line's parent is the nearest shallower line above it; its elder sibling sorts no later.
static void check_place(const struct table *table, size_t line) {
    const struct entry *entry = &table->items[table->lines[line]];
    const struct entry *elder = NULL;
    size_t parent = NO_ENTRY;
    while (line-- > 0 && parent == NO_ENTRY) {
        const struct entry *above = &table->items[table->lines[line]];
        if (above->depth < entry->depth)
            parent = table->lines[line];
        else if (above->depth == entry->depth && !elder)
            elder = above;
    }
    assert_int_equal(entry->parent, parent);
    if (elder && !isnan(entry->cells[1]))
        assert_true(table->reversed ? elder->cells[1] <= entry->cells[1]
                                    : elder->cells[1] >= entry->cells[1]);
}

static void shows_matches_under_their_ancestors_in_order(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        struct table table = {.sort = 1, .reversed = round % 2};
        add_random_forest(&table, &seed);
        table_arrange(&table, "PARSE", 0);
        size_t expected = 0;
        for (size_t i = 0; i < table.count; i++)
            expected += leads_to_a_parser(&table, i);
        assert_int_equal(table.line_count, expected);
        for (size_t line = 0; line < table.line_count; line++) {
            assert_true(leads_to_a_parser(&table, table.lines[line]));
            check_place(&table, line);
        }
        table_free(&table);
    }
}

static void refill(struct table *table, double parse_time, double store_time) {
    table_empty(table);
    add(table, 1, "parse", parse_time, NO_ENTRY);
    add(table, 2, "store", store_time, NO_ENTRY);
    table_arrange(table, "", 0);
}

static void selection_stays_on_top_until_moved_then_follows_its_line(void **state) {
    (void)state;
    struct table table = {.sort = 1};
    refill(&table, 2, 1);
    refill(&table, 1, 2);
    assert_string_equal(table_selected(&table)->name, "store");
    table_move(&table, 100);
    refill(&table, 2, 1);
    assert_string_equal(table_selected(&table)->name, "parse");
    table_arrange(&table, "nothing", 0);
    table_move(&table, 1);
    assert_null(table_selected(&table));
    table_free(&table);
}

static void a_hidden_child_is_not_its_parents_own_weight(void **state) {
    (void)state;
    struct table table = {.sort = 1};
    add(&table, 1, "serve", 100, NO_ENTRY);
    add(&table, 2, "store", 89, 0);
    add(&table, 3, "parse", 10, 0);
    add(&table, 4, "parse_digit", 1, 2);
    table_arrange(&table, "parse", 0);
    assert_true(table_has_heavier_child(&table, 0, 1));
    assert_false(table_has_heavier_child(&table, 2, 1));
    table_free(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shows_matches_under_their_ancestors_in_order),
        cmocka_unit_test(selection_stays_on_top_until_moved_then_follows_its_line),
        cmocka_unit_test(a_hidden_child_is_not_its_parents_own_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
