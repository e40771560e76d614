// Runs the step that BPF runs, on made-up stacks.
#include <string.h>

#include "bpf/helpers/compiler.h"
#include "unit.h"

enum { BASE = 0x10000, WORDS = 64 };

static uint64_t stack[WORDS];

static uint64_t at(int word) {
    return BASE + 8 * (uint64_t)word;
}

static bool read_user(void *copy, __u32 size, __u64 address) {
    bool mapped = address >= BASE && address + size <= at(WORDS);
    memset(copy, 0, size);
    if (mapped)
        memcpy(copy, (const char *)stack + (address - BASE), size);
    return mapped;
}

// The above is its platform.
#include "bpf/unwind/step.h"

static void assert_step(struct unwind_cursor *cursor, union unwind_rule rule, uint64_t ip, int sp) {
    assert_int_equal(unwind_step(cursor, rule), UNWIND_MORE);
    assert_int_equal(cursor->ip, ip);
    assert_int_equal(cursor->sp, at(sp));
}

static void fp_is_restored_for_a_caller_that_needs_it(void **state) {
    (void)state;
    stack[2] = at(10), stack[3] = 0xa, stack[4] = 0xb, stack[11] = 0xc;
    struct unwind_cursor cursor = {.ip = 1, .sp = at(0), .fp = 77};
    assert_step(&cursor, (union unwind_rule){{32, -16, UNWIND_SP, UNWIND_FP_AT_CFA, 0}}, 0xa, 4);
    assert_int_equal(unwind_address(&cursor), 0xa - 1);
    assert_step(&cursor, (union unwind_rule){{8, 0, UNWIND_SP, UNWIND_FP_UNCHANGED, 0}}, 0xb, 5);
    assert_step(&cursor, (union unwind_rule){{16, -16, UNWIND_FP, UNWIND_FP_AT_CFA, 0}}, 0xc, 12);
    assert_int_equal(unwind_step(&cursor, (union unwind_rule){.base = UNWIND_OUTERMOST}),
                     UNWIND_COMPLETE);
}

static void realigned_stack(void **state) {
    (void)state;
    stack[7] = at(20), stack[8] = 0x1234, stack[19] = 0xa;
    struct unwind_cursor cursor = {.sp = at(0), .fp = at(8)};
    assert_step(&cursor, (union unwind_rule){{-8, 0, UNWIND_FP_SAVED, UNWIND_FP_AT_FP, 0}}, 0xa,
                20);
    assert_int_equal(unwind_fp(&cursor), 0x1234);
}

static void plt_before_and_after_its_push(void **state) {
    (void)state;
    stack[0] = 0xa, stack[1] = 0xb;
    union unwind_rule rule = {.base = UNWIND_PLT};
    assert_step(&(struct unwind_cursor){.ip = 0x106, .sp = at(0)}, rule, 0xa, 1);
    assert_step(&(struct unwind_cursor){.ip = 0x10b, .sp = at(0)}, rule, 0xb, 2);
}

static void a_signal_frame_may_lead_down(void **state) {
    (void)state;
    stack[30 + 15] = 0x1234, stack[30 + 20] = at(2), stack[30 + 21] = 0xa;
    struct unwind_cursor cursor = {.sp = at(30), .returning = true};
    assert_step(&cursor, (union unwind_rule){.base = UNWIND_SIGNAL}, 0xa, 2);
    assert_int_equal(unwind_address(&cursor), 0xa);
    assert_int_equal(unwind_fp(&cursor), 0x1234);
}

static void frame_pointers_where_there_is_no_rule(void **state) {
    (void)state;
    stack[4] = at(2), stack[5] = 0xa;
    struct unwind_cursor cursor = {.sp = at(0), .fp = at(4)};
    assert_step(&cursor, (union unwind_rule){0}, 0xa, 6);
    assert_int_equal(unwind_step(&cursor, (union unwind_rule){0}), UNWIND_CUT);
}

static void unreadable_or_endless_stacks_are_cut(void **state) {
    (void)state;
    struct unwind_cursor cursor = {.sp = at(WORDS)};
    assert_int_equal(unwind_step(&cursor, (union unwind_rule){.base = UNWIND_SP, .offset = 8}),
                     UNWIND_CUT);
    cursor.sp = at(4);
    assert_int_equal(unwind_step(&cursor, (union unwind_rule){.base = UNWIND_SP}), UNWIND_CUT);
}

static void the_probed_call_is_left_whatever_its_rules(void **state) {
    (void)state;
    stack[6] = 0xa, stack[9] = 0xb;
    for (int offset = 0; offset <= 80; offset += 80) {
        struct unwind_cursor cursor = {.sp = at(0)};
        union unwind_rule rule = {.base = offset ? UNWIND_SP : UNWIND_NO_RULE, .offset = offset};
        assert_int_equal(unwind_step_within(&cursor, rule, at(6)), UNWIND_MORE);
        assert_int_equal(cursor.ip, 0xa);
        assert_int_equal(cursor.sp, at(7));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fp_is_restored_for_a_caller_that_needs_it),
        cmocka_unit_test(realigned_stack),
        cmocka_unit_test(plt_before_and_after_its_push),
        cmocka_unit_test(a_signal_frame_may_lead_down),
        cmocka_unit_test(frame_pointers_where_there_is_no_rule),
        cmocka_unit_test(unreadable_or_endless_stacks_are_cut),
        cmocka_unit_test(the_probed_call_is_left_whatever_its_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
