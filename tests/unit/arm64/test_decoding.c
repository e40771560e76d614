// Holds the decoder to the assembler's encodings, and the branch conditions to the processor's.
#include "../unit.h"
#include "arch/arm64/operands.h"
#include "arch/stack.h"

enum { HERE = 0x400ff0, SP = 1U << 31 };
#define X(number) (1U << (number))

#define WORD(text)                                                                  \
    ({                                                                              \
        const uint32_t *assembled;                                                  \
        __asm__(".arch armv8.5-a+sve+memtag\n adr %0, 8f\n b 9f\n 8: " text "\n 9:" \
                : "=r"(assembled));                                                 \
        *assembled;                                                                 \
    })

static struct instruction decoded(uint32_t word, struct effects *effects) {
    struct instruction instruction;
    struct effects unused;
    assert_true(decode_word(word, HERE, &instruction, effects ?: &unused));
    return instruction;
}

#define assert_kind(text, flow_, trap_)                          \
    do {                                                         \
        assert_int_equal(decoded(WORD(text), NULL).flow, flow_); \
        assert_int_equal(decoded(WORD(text), NULL).trap, trap_); \
    } while (0)

static void what_the_kernel_simulates(void **state) {
    (void)state;
    assert_kind("b .+8", FLOW_JUMP, TRAP_EMULATED);
    assert_kind("bl .-8", FLOW_CALL, TRAP_EMULATED);
    assert_kind("b.lt .+8", FLOW_BRANCH, TRAP_EMULATED);
    assert_kind("cbnz w3, .+8", FLOW_BRANCH, TRAP_EMULATED);
    assert_kind("tbz x3, 40, .+8", FLOW_BRANCH, TRAP_EMULATED);
    assert_kind("br x17", FLOW_JUMP_INDIRECT, TRAP_EMULATED);
    assert_kind("blr x2", FLOW_CALL_INDIRECT, TRAP_EMULATED);
    assert_kind("ret", FLOW_RETURN, TRAP_EMULATED);
    assert_kind("adr x1, .", FLOW_NEXT, TRAP_EMULATED);
    assert_int_equal(decoded(WORD("bl .-8"), NULL).target, HERE - 8);
    assert_int_equal(decoded(WORD("tbz x3, 40, .-32768"), NULL).target, HERE - 32768);
}

static void what_it_steps(void **state) {
    (void)state;
    assert_kind("paciasp", FLOW_NEXT, TRAP_OTHER);
    assert_kind("bti c", FLOW_NEXT, TRAP_OTHER);
    assert_kind("stp x29, x30, [sp, -16]!", FLOW_NEXT, TRAP_OTHER);
    assert_kind("mrs x0, tpidr_el0", FLOW_NEXT, TRAP_OTHER);
    assert_kind("ldaddal x0, x1, [x2]", FLOW_NEXT, TRAP_OTHER);
    assert_kind("nop", FLOW_NEXT, TRAP_NOP);
}

static void what_takes_no_probe(void **state) {
    (void)state;
    assert_kind("autiasp", FLOW_NEXT, TRAP_REFUSED);
    assert_kind("retaa", FLOW_RETURN, TRAP_REFUSED);
    assert_kind("braaz x1", FLOW_JUMP_INDIRECT, TRAP_REFUSED);
    assert_kind("blraa x1, x2", FLOW_CALL_INDIRECT, TRAP_REFUSED);
    assert_kind("ldr x0, .+8", FLOW_NEXT, TRAP_REFUSED);
    assert_kind("ldaxr x0, [x1]", FLOW_NEXT, TRAP_REFUSED);
    assert_kind("stlxp w0, x1, x2, [x3]", FLOW_NEXT, TRAP_REFUSED);
    assert_kind("casp x0, x1, x2, x3, [x4]", FLOW_NEXT, TRAP_REFUSED);
    assert_kind("msr fpcr, x0", FLOW_NEXT, TRAP_REFUSED);
    assert_kind("mrs x0, midr_el1", FLOW_NEXT, TRAP_REFUSED);
    assert_kind("svc 0", FLOW_NEXT, TRAP_REFUSED);
    assert_kind("wfe", FLOW_NEXT, TRAP_REFUSED);
    assert_kind("brk 1000", FLOW_STOP, TRAP_REFUSED);
    assert_kind(".inst 0x54000050", FLOW_ODD_BRANCH, TRAP_REFUSED); // bc.eq
    assert_kind(".inst 0x19010440", FLOW_NEXT, TRAP_REFUSED);       // cpyfp
}

static uint32_t written_by(uint32_t word) {
    struct effects effects;
    decoded(word, &effects);
    return effects.written;
}

static void registers_that_are_written(void **state) {
    (void)state;
    assert_int_equal(written_by(WORD("ldp x29, x30, [sp], 32")), X(29) | X(30) | SP);
    assert_int_equal(written_by(WORD("ldp q0, q1, [x2, 32]!")), X(2));
    assert_int_equal(written_by(WORD("str x0, [x1, 8]")), 0);
    assert_int_equal(written_by(WORD("ldrsw x0, [x1], 4")), X(0) | X(1));
    assert_int_equal(written_by(WORD("cmp x0, 1")) | written_by(WORD("tst x0, 1")), 0);
    assert_int_equal(written_by(WORD("ccmp x0, 1, 4, ne")), 0);
    assert_int_equal(written_by(WORD("and sp, x9, -64")), SP);
    assert_int_equal(written_by(WORD("sub sp, sp, x12")), SP);
    assert_int_equal(written_by(WORD("addvl sp, sp, -1")), SP);
    assert_int_equal(written_by(WORD("fmov x3, d0")) & written_by(WORD("umov w3, v0.b[1]")), X(3));
    assert_int_equal(written_by(WORD("fmov d3, x0")) | written_by(WORD("scvtf d3, x0")), 0);
    assert_int_equal(written_by(WORD("swp x1, x2, [x3]")), X(2));
    assert_true(written_by(WORD("cas x1, x2, [x3]")) & X(1));
    assert_int_equal(written_by(WORD("paciasp")), 0);
}

static int64_t change_by(uint32_t word) {
    struct instruction instruction = decoded(word, NULL);
    int64_t change = 0;
    assert_true(stack_change(&instruction, &change));
    return change;
}

static void changes_to_sp(void **state) {
    (void)state;
    assert_int_equal(change_by(WORD("stp x29, x30, [sp, -272]!")), -272);
    assert_int_equal(change_by(WORD("stp d8, d9, [sp, -32]!")), -32);
    assert_int_equal(change_by(WORD("ldp q8, q9, [sp], 64")), 64);
    assert_int_equal(change_by(WORD("str x30, [sp, -48]!")), -48);
    assert_int_equal(change_by(WORD("sub sp, sp, 3, lsl 12")), -3 * 4096);
}

#define assert_branch_agrees(text, value)                                                          \
    do {                                                                                           \
        uint64_t taken;                                                                            \
        __asm__("mov x9, %1\n and x10, x9, 0xf0000000\n msr nzcv, x10\n mov %0, 1\n" text          \
                " 1f\n mov %0, 0\n 1:"                                                             \
                : "=r"(taken)                                                                      \
                : "r"(value)                                                                       \
                : "x9", "x10", "cc");                                                              \
        assert_int_equal(branch_is_taken(decoded(WORD(text " ."), NULL).condition, value), taken); \
    } while (0)

static void branches_go_as_on_the_processor(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        uint64_t value = round ? random_next(&seed) << round % 40 : 0;
#define BOTH(first, second)             \
    assert_branch_agrees(first, value); \
    assert_branch_agrees(second, value)
        BOTH("b.eq", "b.ne");
        BOTH("b.cs", "b.cc");
        BOTH("b.mi", "b.pl");
        BOTH("b.vs", "b.vc");
        BOTH("b.hi", "b.ls");
        BOTH("b.ge", "b.lt");
        BOTH("b.gt", "b.le");
        BOTH("b.al", "b.nv");
        BOTH("cbz w9,", "cbnz w9,");
        BOTH("cbz x9,", "cbnz x9,");
        BOTH("tbz x9, 5,", "tbnz x9, 45,");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_the_kernel_simulates),
        cmocka_unit_test(what_it_steps),
        cmocka_unit_test(what_takes_no_probe),
        cmocka_unit_test(registers_that_are_written),
        cmocka_unit_test(changes_to_sp),
        cmocka_unit_test(branches_go_as_on_the_processor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
