// The options as the library reads them.
#include "unit.h"

#include <math.h>
#include <string.h>

#include "api/options.h"
#include "session/request.h"

#define STRINGS(...)                                                    \
    {                                                                   \
        (const char *const[]){__VA_ARGS__},                             \
            sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *) \
    }
#define OPTIONS(...) (&(struct ebprof_options){sizeof(struct ebprof_options), __VA_ARGS__})

static void assert_usage_error(int status, const struct ebprof_error *error, const char *words) {
    assert_true(status < 0 && error->usage);
    if (!strstr(error->message, words))
        assert_string_equal(error->message, words);
}

static void assert_refused(const struct ebprof_options *options, const char *words) {
    struct request request;
    struct ebprof_error error = {0};
    int status = request_read(options, &request, &error);
    request_clear(&request);
    assert_usage_error(status, &error, words);
}

static void bad_options_are_refused(void **state) {
    (void)state;

    assert_refused(OPTIONS(.follow = true), "no target");
    assert_refused(OPTIONS(.all = true, .command = STRINGS("true")), "two kinds");
    assert_refused(OPTIONS(.pids = (int[]){7, 0}, .pid_count = 2), "above 0");
    assert_refused(OPTIONS(.pid_count = 1), "above 0");
    assert_refused(OPTIONS(.comm = ""), "not empty");
    assert_refused(OPTIONS(.all = true, .budget_percent = NAN), "--budget");
    assert_refused(OPTIONS(.all = true, .budget_percent = 101), "--budget");
    assert_refused(OPTIONS(.all = true, .returns = 3), "--returns");
    assert_refused(OPTIONS(.all = true, .max_calls = UINT32_MAX), "--max-calls can be at most");
    assert_refused(OPTIONS(.all = true, .groups = STRINGS("=f")), "NAME=PATTERN");
    assert_refused(OPTIONS(.all = true, .groups = STRINGS("a=f", "a=g")), "used twice");
    assert_refused(OPTIONS(.all = true, .spans = STRINGS("s=f")), "BEGIN,END");
    assert_refused(OPTIONS(.all = true, .spans = STRINGS("s=f,g,h")), "BEGIN,END");
    assert_refused(OPTIONS(.all = true, .by = STRINGS("f=size->")), "cannot read 'size->'");
    assert_refused(OPTIONS(.all = true, .spans = STRINGS("s=f,g"), .values = STRINGS("ret")),
                   "--value ret: a span has no result");
    assert_refused(
        OPTIONS(.all = true, .hot = 1, .spans = STRINGS("s=f,g"), .by = STRINGS("s=ret")),
        "--by s=ret: a span has no result");
}

static void options_without_effect_get_a_warning(void **state) {
    (void)state;
    const struct {
        const struct ebprof_options *options;
        const char *warning;
    } cases[] = {
        {OPTIONS(.all = true, .heap = true, .by = STRINGS("thread")), "--by"},
        {OPTIONS(.all = true, .heap = true, .values = STRINGS("ret")), "--value"},
        {OPTIONS(.all = true, .heap = true, .slow_ns = 1), "--slow"},
        {OPTIONS(.all = true, .heap = true, .budget_percent = 2), "--budget"},
        {OPTIONS(.all = true, .heap = true, .excluded = STRINGS("f")), "-x"},
        {OPTIONS(.all = true, .marks = STRINGS("f"), .warmup = 1), "--warmup"},
        {OPTIONS(.all = true, .max_categories = 5), "--max-categories"},
        {OPTIONS(.all = true, .max_calls = 5), "--max-calls"},
        {OPTIONS(.all = true, .max_blocks = 5), "--max-blocks"},
        {OPTIONS(.all = true, .max_sites = 5), "--max-sites"},
        {OPTIONS(.all = true, .by = STRINGS("ret"), .slow_ns = 1, .warmup = 1), NULL},
        {OPTIONS(.all = true, .heap = true, .by = STRINGS("f=ret"), .slow_ns = 1), NULL},
        {OPTIONS(.all = true, .spans = STRINGS("s=f,g"), .by = STRINGS("arg1"), .slow_ns = 1),
         NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct request request;
        assert_int_equal(request_read(cases[i].options, &request, NULL), 0);
        assert_int_equal(request.warnings.count, cases[i].warning != NULL);
        list_each (warning, &request.warnings)
            assert_ptr_equal(strstr(*warning, cases[i].warning), *warning);
        request_clear(&request);
    }
}

static void options_of_other_releases_are_taken_if_they_ask_for_nothing_new(void **state) {
    (void)state;
    struct {
        struct ebprof_options known;
        uint64_t new_option;
    } newer = {{sizeof newer, .all = true, .tree = true}, 0};
    struct ebprof_options ours;
    assert_int_equal(options_copy(&ours, sizeof ours, &newer, NULL), 0);
    assert_true(ours.tree);
    newer.new_option = 1;
    struct ebprof_error error;
    assert_usage_error(options_copy(&ours, sizeof ours, &newer, &error), &error, "upgrade");
    assert_usage_error(options_copy(&ours, sizeof ours, NULL, &error), &error, "no size");
    newer.known.size = offsetof(struct ebprof_options, tree);
    assert_int_equal(options_copy(&ours, sizeof ours, &newer, NULL), 0);
    assert_true(ours.all && !ours.tree);
}

static void hot_functions_are_sought_only_when_nothing_is_asked_for(void **state) {
    (void)state;
    const struct ebprof_options *options[] = {OPTIONS(.all = true),
                                              OPTIONS(.all = true, .functions = STRINGS("f")),
                                              OPTIONS(.all = true, .heap_sample_bytes = 4096)};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        struct request request;
        assert_int_equal(request_read(options[i], &request, NULL), 0);
        assert_int_equal(request.options.hot, i ? 0 : 10);
        assert_int_equal(request.options.heap, i == 2);
        request_clear(&request);
    }
}

static void a_request_keeps_its_own_strings(void **state) {
    (void)state;
    char comm[] = "server", span[] = "turn=begin,end";
    struct request request;
    assert_int_equal(request_read(OPTIONS(.comm = comm, .spans = STRINGS(span)), &request, NULL),
                     0);
    comm[0] = span[0] = span[5] = 0;
    assert_string_equal(request.options.comm, "server");
    assert_string_equal(request.span_names.items[0], "turn");
    assert_int_equal(request.selectors.count, 2);
    assert_string_equal(request.selectors.items[0].patterns.items[0].text, "begin");
    assert_int_equal(request.selectors.items[1].purpose, PURPOSE_SPAN_END);
    request_clear(&request);
}

static void a_rule_for_a_function_comes_before_one_for_all(void **state) {
    (void)state;
    struct request request;
    const struct ebprof_options *options =
        OPTIONS(.all = true, .by = STRINGS("get*=arg1", "getAll=arg2", "thread", "ret"),
                .values = STRINGS("put=arg3:u32"));
    assert_int_equal(request_read(options, &request, NULL), 0);
    assert_string_equal(request_fetch_rule(&request, "getOne", false)->source.text, "arg1");
    assert_string_equal(request_fetch_rule(&request, "getAll", false)->source.text, "arg2");
    assert_string_equal(request_fetch_rule(&request, "put", false)->source.text, "ret");
    assert_string_equal(request_fetch_rule(&request, "put", true)->source.text, "arg3:u32");
    assert_null(request_fetch_rule(&request, "getOne", true));
    request_clear(&request);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(options_without_effect_get_a_warning),
        cmocka_unit_test(options_of_other_releases_are_taken_if_they_ask_for_nothing_new),
        cmocka_unit_test(hot_functions_are_sought_only_when_nothing_is_asked_for),
        cmocka_unit_test(a_request_keeps_its_own_strings),
        cmocka_unit_test(a_rule_for_a_function_comes_before_one_for_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
