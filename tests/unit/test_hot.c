#include "unit.h"

#include <string.h>

#include "feature/hot/graph.h"

static struct object_pool *pool;
static struct object *object;
static struct hot_graph graph;

static int open_self(void **state) {
    (void)state;
    graph = (struct hot_graph){0};
    pool = object_pool_new((struct ebprof_strings){0}, false);
    return object_pool_open(pool, "/proc/self/exe", &object, NULL);
}

static int close_self(void **state) {
    (void)state;
    hot_graph_clear(&graph);
    object_pool_free(pool);
    return 0;
}

// Each letter is a function, the outermost first.
static void add(uint64_t samples, const char *path) {
    struct hot_stack stack = {.depth = strlen(path), .complete = true};
    for (size_t i = 0; i < stack.depth; i++)
        stack.starts[stack.depth - 1 - i] = (struct code_location){object, (elf_address)path[i]};
    assert_true(hot_graph_add(&graph, &stack, samples));
}

static const struct hot_node *node_of(char letter) {
    const struct hot_node *node = graph.nodes;
    while (node->location.address != (elf_address)letter)
        node = node->hh.next;
    return node;
}

static void main_and_its_event_loop_last(void **state) {
    (void)state;
    add(600, "sMLa");
    add(390, "sMLwb");
    add(10, "sML");
    add(300, "sTc");
    add(300, "sTd");
    hot_graph_score(&graph);
    for (const char *letter = "sMLTabcdw"; *letter; letter++)
        assert_int_equal(node_of(*letter)->lasting, strchr("sMLT", *letter) != NULL);
    assert_true(node_of('a')->interest > node_of('b')->interest);
    assert_true(node_of('b')->interest > node_of('w')->interest);
}

static void recursion_counts_once_and_returns(void **state) {
    (void)state;
    add(100, "sMrrr");
    hot_graph_score(&graph);
    assert_int_equal(node_of('r')->total, 100);
    assert_int_equal(node_of('r')->self, 100);
    assert_false(node_of('r')->lasting);
}

static void wrappers_come_after_what_they_wrap(void **state) {
    (void)state;
    add(500, "sMuvwa");
    add(20, "sMu");
    add(500, "sMb");
    hot_graph_score(&graph);
    for (const char *letter = "uvwa"; letter[1]; letter++) {
        assert_ptr_equal(node_of(letter[0])->wrapped, node_of(letter[1]));
        assert_true(node_of(letter[0])->interest < node_of(letter[1])->interest);
    }
    assert_null(node_of('M')->wrapped);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(main_and_its_event_loop_last, open_self, close_self),
        cmocka_unit_test_setup_teardown(recursion_counts_once_and_returns, open_self, close_self),
        cmocka_unit_test_setup_teardown(wrappers_come_after_what_they_wrap, open_self, close_self),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
