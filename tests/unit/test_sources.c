// The syntax of sources, and the shapes of strings.
#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "bpf/calls/shape.h"
#include "fetch/syntax.h"

static struct fetch_source parsed(const char *text) {
    struct fetch_source source;
    assert_int_equal(source_parse(text, "--by", false, &source, NULL), 0);
    return source;
}

static void starts_are_told_apart(void **state) {
    (void)state;
    static const struct {
        const char *text;
        enum path_start start;
        bool needs_types;
    } cases[] = {
        {"ret", START_RESULT, false},         {"ret:auto", START_RESULT, true},
        {"ret->status", START_RESULT, true},  {"retry", START_NAME, true},
        {"arg16:hex", START_ARGUMENT, false}, {"*(arg2+8):u32", START_ARGUMENT, false},
        {"arg1x", START_NAME, true},          {"arg", START_NAME, true},
        {"thread", START_THREAD, false},      {"process", START_PROCESS, false},
        {"thread->id", START_NAME, true},     {"process:auto", START_NAME, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct path path = parsed(cases[i].text).path;
        assert_int_equal(path.start, cases[i].start);
        assert_int_equal(path_needs_types(&path), cases[i].needs_types);
    }
}

static void steps_are_in_the_order_of_their_use(void **state) {
    (void)state;
    struct fetch_source source = parsed("*( *a.b[3] + 0x10 ) - 2:str(arg2:u8):shape");
    const enum path_operation order[] = {PATH_MEMBER, PATH_ELEMENT, PATH_LOAD,
                                         PATH_ADD,    PATH_LOAD,    PATH_ADD};
    const int64_t numbers[] = {0, 3, 0, 16, 0, -2};
    assert_int_equal(source.path.step_count, COUNT_OF(order));
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        assert_int_equal(source.path.steps[i].operation, order[i]);
        assert_int_equal(source.path.steps[i].number, numbers[i]);
    }
    assert_true(source.shapes && source.has_length);
    assert_true(source.length.argument == 1 && source.length.bytes == 1);
}

static void errors_point_at_the_place(void **state) {
    (void)state;
    static const struct {
        const char *text;
        bool wants_number;
        const char *words;
    } cases[] = {
        {"", false, "is expected, at column 1"},
        {"node->", false, "a member's name is expected, at column 7: node-><here>"},
        {"*(arg2+8", false, "')' is expected, at column 9"},
        {"arg2+x", false, "a number is expected, at column 6: arg2+<here>x"},
        {"arg2+99999999999999999999", false, "too large"},
        {"dims[2", false, "']' is expected"},
        {"a b", false, "column 3"},
        {"arg0", false, "from arg1"},
        {"arg17", false, "to arg16"},
        {"arg18446744073709551617", false, "to arg16"},
        {"ret:", false, "no type"},
        {"ret:i32:hex", false, "ret:i32<here>:hex"},
        {"arg1:str(ret)", false, "both or neither"},
        {"arg1:str(arg2:str)", false, "a number is needed"},
        {"*****************a", false, "too many steps"},
        {"thread", true, "use ret or argN"},
        {"arg1:shape", true, "use --by"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fetch_source source;
        struct ebprof_error error = {0};
        assert_true(source_parse(cases[i].text, "--by", cases[i].wants_number, &source, &error) <
                    0);
        assert_true(error.usage);
        if (!strstr(error.message, cases[i].words))
            assert_string_equal(error.message, cases[i].words);
    }
}

static void numbers_and_literals_are_folded(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"batch 7 of 'u7'", "batch ? of ?"},
        {"", ""},
        {"/api/v2/users/123?page=4", "/api/v2/users/??page=?"},
        {"blk.12.attn ffn_out-3 t1 $1", "blk.?.attn ffn_out-? t1 $1"},
        {"a + -42, (b)-1, 1.5e-3, 0x1F, 3-2", "a + ?, (b)-?, ?, ?, ?-?"},
        {"'it''s' 'a\\'b' '' 'open", "? ? ? ?"},
        {"say \"hello 5\"", "say ?"},
        {"SELECT \"id\" FROM \"t\" WHERE a = 'x\"y'", "SELECT \"id\" FROM \"t\" WHERE a = ?"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct shaper shaper = {0};
        memcpy(shaper.input, cases[i][0], strlen(cases[i][0]));
        shape_text(&shaper);
        assert_string_equal((char *)shaper.output, cases[i][1]);
    }
}

static void a_shape_sees_past_a_long_literal(void **state) {
    (void)state;
    struct shaper shaper = {0};
    snprintf((char *)shaper.input, sizeof shaper.input, "put '%600s' here", "");
    shape_text(&shaper);
    assert_string_equal((char *)shaper.output, "put ? here");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(starts_are_told_apart),
        cmocka_unit_test(steps_are_in_the_order_of_their_use),
        cmocka_unit_test(errors_point_at_the_place),
        cmocka_unit_test(numbers_and_literals_are_folded),
        cmocka_unit_test(a_shape_sees_past_a_long_literal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
