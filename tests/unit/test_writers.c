// What the outputs say. tests/e2e/test_formats.py gives them to their real consumers.
#include <errno.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "model/profile.h"
#include "sample_profile.h"
#include "unit.h"
#include "written.h"

static void units_keep_three_digits(void **state) {
    (void)state;
    char text[32];
    assert_string_equal(ebprof_format_ns(999, text, sizeof text), "999 ns");
    assert_string_equal(ebprof_format_ns(9996, text, sizeof text), "10.0 us");
    assert_string_equal(ebprof_format_ns(999600, text, sizeof text), "1.00 ms");
    assert_string_equal(ebprof_format_ns(90e9, text, sizeof text), "90.0 s");
    assert_string_equal(ebprof_format_ns(1800e9, text, sizeof text), "30.0 min");
    assert_string_equal(ebprof_format_bytes(1000, text, sizeof text), "1000 B");
    assert_string_equal(ebprof_format_bytes(1310720, text, sizeof text), "1.25 MiB");
    assert_string_equal(ebprof_format_bytes(1310720, text, 3), "1.");
}

static void formats_and_columns_go_by_name(void **state) {
    (void)state;
    struct ebprof_error error;
    assert_int_equal(ebprof_format_of_path("v1.2/a.b.trace.json", NULL), EBPROF_FORMAT_TRACE);
    assert_int_equal(ebprof_format_of_path("a.csv/trace.JSON", NULL), EBPROF_FORMAT_JSON);
    assert_int_equal(ebprof_format_of_path("cpu.pb.gz", NULL), EBPROF_FORMAT_PPROF);
    assert_int_equal(ebprof_format_of_path("a.json.gz", &error), -EINVAL);
    assert_true(error.usage);
    assert_int_equal(ebprof_format_named("prom", NULL), EBPROF_FORMAT_PROMETHEUS);
    assert_int_equal(ebprof_format_named("", NULL), -EINVAL);
    assert_int_equal(ebprof_column_named("p99_ns", NULL), EBPROF_COLUMN_P99);
    assert_int_equal(ebprof_column_named("p999", NULL), -EINVAL);
}

static void text_says_what_the_stats_leave_out(void **state) {
    (void)state;
    static const char *const expected[] = {
        "10.0 s profiled",
        "conv [libblas.so.3]",
        "relu * ~ (about 910000 calls)",
        "* too short",
        "~ throttled",
        "warm_only (only 2 warm-up calls",
        "never_called",
        "Probes cost the target 5.25 ms",
        "Lost: 1 too_deep",
        "twice)\nLost: 17 heap_blocks",
        "over 100 calls of forward",
        "3x3",

        "still live",
        "(growing)",
        "main  src/model.c:80",
        "Warning: conv has inlined",
    };
    struct ebprof_profile *profile = sample_profile(1);
    char *text = written(profile, .format = EBPROF_FORMAT_TEXT);
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_says(text, expected[i]);
    assert_null(strstr(text, "leaked"));
    assert_null(strstr(text, "arg3="));
    free(text);
    text = written(profile, .top = 100);
    assert_says(text, "arg3=64 ret=-1");
    free(text);
    profile->targets_exited = true;
    text = written(profile, .sort = EBPROF_COLUMN_CALLS, .top = 1);
    assert_says(text, "leaked");
    assert_says(text, "calls)\n      ... and 12 more rows");
    free(text);
    profile_free(profile);
}

static void a_throttled_row_is_marked_in_every_table(void **state) {
    (void)state;
    struct ebprof_profile *profile = sample_profile(1);
    for (size_t i = 0; i < 2; i++) {
        profile->functions.items[i]->throttled = true;
        profile->functions.items[i]->estimated_calls *= 10;
        row_estimate_categories(profile->functions.items[i]);
    }
    profile_finish(profile);
    static const char *const expected[][2] = {
        {"Per loop, over about 1000 calls", "layers (group) ~\n"},
        {"By category:", "conv ~\n"},
        {"By category:", "3x3 ~ (about 2000 calls)"},
        {"Values:", "conv ~\n"},
        {"By process:", "forward ~\n"},
        {"Call tree:", "relu ~\n"},
        {"(partial", "conv ~ "},
    };
    char *text = written(profile, .format = EBPROF_FORMAT_TEXT);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_says(text, expected[i][0]);
        const char *start = strstr(text, expected[i][0]);
        char *table = strndup(start, (size_t)(strstr(start, "\n\n") + 1 - start));
        assert_says(table, expected[i][1]);
        free(table);
    }
    free(text);
    profile_free(profile);
}

static void bytes_inside_a_function_are_of_the_calls_that_were_entered(void **state) {
    (void)state;
    struct ebprof_profile *profile = sample_profile(1);
    struct ebprof_heap_function *inside = profile->heap->functions.items[0];
    struct ebprof_row *row = profile->functions.items[inside->function];
    row->unfinished = row->times.count;
    row->throttled = true;
    inside->allocated_bytes = 2 * row->times.count * 777;
    char *text = written(profile, .format = EBPROF_FORMAT_TEXT);
    assert_says(text, " 777 B ");
    assert_says(text, "~ (partial: only the calls seen)");
    free(text);
    profile_free(profile);
}

static void a_live_summary_is_brief(void **state) {
    (void)state;
    struct ebprof_profile *profile = sample_profile(1), *interval;
    assert_int_equal(ebprof_profile_interval(profile, profile, &interval, NULL), 0);
    char *text = written(interval, .format = EBPROF_FORMAT_TEXT);
    assert_says(text, "No calls to the 14 probed functions");
    assert_says(text, "Probes cost");
    assert_in_range(count_of(text, "\n"), 4, 12);
    free(text);
    profile_free(interval);
    profile_free(profile);
}

static void text_fits_the_terminal(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *profile = profile_new();
    sample_function(profile, hostile_names[7], 1000, 1000, &seed);
    assert_true(profile_add_warning(profile, hostile_names[7]));
    profile_finish(profile);
    for (unsigned width = 50; width < 170; width += 5) {
        char *text = written(profile, .width = width);
        for (const char *line = text; *line; line += strcspn(line, "\n") + 1)
            if (!text_starts_with(line, "Next:")) // A command is pasted, so it has no break.
                assert_in_range(strcspn(line, "\n"), 0, width);
        if (width >= 80)
            assert_says(text, " mean ");
        free(text);
    }
    profile_free(profile);
}

static void no_output_carries_a_control_or_a_broken_character(void **state) {
    (void)state;
    struct ebprof_profile *profile = sample_profile(1);
    for (int format = 0; format <= EBPROF_FORMAT_FINDINGS; format++) {
        if (format == EBPROF_FORMAT_PPROF || format == EBPROF_FORMAT_HTML)
            continue;
        char *text = written(profile, .format = format, .width = 83), *rest = text, shown[1 << 16];
        if (format == EBPROF_FORMAT_JSON_LINE)
            assert_int_equal(count_of(text, "\n"), 1);
        assert_null(strstr(text, "two\nlines"));
        for (const char *line; (line = strsep(&rest, format == EBPROF_FORMAT_CSV ? "\r\n" : "\n"));)
            assert_string_equal(ebprof_printable(line, shown, sizeof shown), line);
        free(text);
    }
    profile_free(profile);
}

static uint64_t remainder_of(const char *text) {
    const char *start = "ebprof_function_calls_total{function=\"other\",remainder=\"true\"} ";
    assert_says(text, start);
    return strtoull(strstr(text, start) + strlen(start), NULL, 10);
}

static void prometheus_series_are_bounded_and_the_remainder_never_falls(void **state) {
    (void)state;
    uint64_t seed = 1, other = 0;
    struct ebprof_profile *profile = profile_new();
    for (int i = 0; i < 1000; i++) {
        char name[400];
        snprintf(name, sizeof name, "%0300d", i);
        sample_function(profile, name, 1, 1000, &seed);
    }
    for (int scrape = 0; scrape < 8; scrape++) {
        for (int i = 0; i < 60; i++) {
            struct ebprof_row *row = profile->functions.items[random_below(&seed, 1000)];
            uint64_t calls = random_below(&seed, 100);
            sample_calls(row, calls, UINT64_C(1) << random_below(&seed, 30), &seed);
        }
        profile_finish(profile);
        char *text = written(profile, .format = EBPROF_FORMAT_PROMETHEUS);
        assert_int_equal(count_of(text, "\nebprof_function_calls_total{"), 101);
        assert_in_range(count_of(text, "\n"), 1000, 4000);
        assert_true(remainder_of(text) >= other);
        other = remainder_of(text);
        free(text);
    }
    profile_free(profile);
}

static void a_very_deep_tree_is_written_without_recursion(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *profile = profile_new();
    sample_function(profile, "f", 1, 1000, &seed);
    for (int64_t i = 0; i < 100000; i++)
        sample_node(profile, (struct ebprof_tree_node){.parent = i - 1, .calls = i == 99999});
    char *folded = written(profile, .format = EBPROF_FORMAT_FOLDED);
    char *text = written(profile, .format = EBPROF_FORMAT_TEXT);
    assert_true(text_starts_with(folded, "[cut];f;f;"));
    assert_says(text, "99500 more paths");
    free(folded);
    free(text);
    profile_free(profile);
}

static void calls_that_overlap_get_lanes_of_their_own(void **state) {
    (void)state;
    struct ebprof_profile *profile = sample_profile(1);
    profile->calls.items[3]->duration_ns = 7000000;
    char *text = written(profile, .format = EBPROF_FORMAT_TRACE);
    assert_int_equal(count_of(text, "\"ph\":\"X\"") - count_of(text, "\"cat\":\"sample\""), 6);
    assert_says(text, "\"tid\":4198424,\"name\":\"conv\",\"ts\":10001.000,\"dur\":7000.000");
    free(text);
    profile_free(profile);
}

static void a_slow_call_still_encloses_its_callees(void **state) {
    (void)state;
    struct ebprof_profile *profile = sample_profile(1);
    profile->slow_calls.items[0]->duration_ns = 400000;
    char *text = written(profile, .format = EBPROF_FORMAT_TRACE);
    assert_says(text, "\"ts\":0.000,\"dur\":6000.000,\"cat\":\"slow\"");
    assert_int_equal(count_of(text, "more of thread"), 0);
    free(text);
    profile_free(profile);
}

static void a_trace_keeps_within_what_perfetto_takes(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *profile = profile_new();
    sample_function(profile, "f", 600, 1000, &seed);
    for (uint64_t depth = 0; depth < 600; depth++) {
        struct ebprof_call *call = list_push_new(&profile->calls);
        if (!call)
            abort();
        *call = (struct ebprof_call){
            .pid = 1, .tid = 1, .at_ns = depth, .duration_ns = 2 * (600 - depth)};
    }
    profile->calls.items[0]->thread_name = strdup("");
    char *text = written(profile, .format = EBPROF_FORMAT_TRACE);
    assert_int_equal(count_of(text, "\"tid\":1,\"name\":\"f\""), 512);
    assert_int_equal(count_of(text, "\"tid\":4194305,\"name\":\"f\""), 88);
    assert_int_equal(count_of(text, "\"tid\":1,\"name\":\"thread_name\""), 0);
    free(text);
    profile_free(profile);
}

static void assert_name_written(enum ebprof_format format, const char *name, const char *words) {
    uint64_t seed = 1;
    struct ebprof_profile *profile = profile_new();
    sample_function(profile, name, 1, 1000, &seed);
    profile_finish(profile);
    char *text = written(profile, .format = format);
    assert_says(text, words);
    free(text);
    profile_free(profile);
}

static void a_folded_name_never_ends_like_a_count(void **state) {
    (void)state;
    assert_name_written(EBPROF_FORMAT_FOLDED, "semi;colon 42", "semi:colon_42 ");
    assert_name_written(EBPROF_FORMAT_FOLDED, "pass 1 2.5", "pass 1_2.5 ");
    assert_name_written(EBPROF_FORMAT_FOLDED, "f<int, 3>", "f<int, 3> ");
}

static void no_part_of_a_csv_cell_is_a_formula(void **state) {
    (void)state;
    assert_name_written(EBPROF_FORMAT_CSV, "\uff1df()", "\n\"'\uff1df()\",");
    assert_name_written(EBPROF_FORMAT_CSV, "a;=f();\"@g;b", "\n\"a;'=f();'\"\"@g;b\",");
    assert_name_written(EBPROF_FORMAT_CSV, "-12", "\n-12,");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(units_keep_three_digits),
        cmocka_unit_test(formats_and_columns_go_by_name),
        cmocka_unit_test(text_says_what_the_stats_leave_out),
        cmocka_unit_test(a_throttled_row_is_marked_in_every_table),
        cmocka_unit_test(bytes_inside_a_function_are_of_the_calls_that_were_entered),
        cmocka_unit_test(a_live_summary_is_brief),
        cmocka_unit_test(text_fits_the_terminal),
        cmocka_unit_test(no_output_carries_a_control_or_a_broken_character),
        cmocka_unit_test(prometheus_series_are_bounded_and_the_remainder_never_falls),
        cmocka_unit_test(a_very_deep_tree_is_written_without_recursion),
        cmocka_unit_test(calls_that_overlap_get_lanes_of_their_own),
        cmocka_unit_test(a_slow_call_still_encloses_its_callees),
        cmocka_unit_test(a_trace_keeps_within_what_perfetto_takes),
        cmocka_unit_test(a_folded_name_never_ends_like_a_count),
        cmocka_unit_test(no_part_of_a_csv_cell_is_a_formula),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
