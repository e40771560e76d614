// Frame rules, held to libdw's reading of the same tables.
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <link.h>

#include "binary/frames.h"
#include "fixture.h"
#include "unit.h"

enum { BX = 3, BP = 6, SP = 7, RETURN_ADDRESS = 16 };

struct comparison {
    struct object *object;
    Dwarf_CFI *reference;
    struct frame_rule last;
    size_t seen[FRAME_OUTERMOST + 1];
};

// How far from the CFA a register is saved; 0 if it is not there.
static int64_t saved_at(Dwarf_Frame *frame, int number) {
    Dwarf_Op room[3], *steps;
    size_t count;
    assert_int_equal(dwarf_frame_register(frame, number, room, &steps, &count), 0);
    return count == 2 && steps[0].atom == DW_OP_call_frame_cfa && steps[1].atom == DW_OP_plus_uconst
               ? (int64_t)steps[1].number
               : 0;
}

static void compare_at(const struct comparison *comparison, const struct frame_rule *rule,
                       elf_address address) {
    struct frame_rule single = object_frame_rule(comparison->object, address);
    single.start = rule->start;
    assert_memory_equal(&single, rule, sizeof single);
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(comparison->reference, address, &frame) != 0) {
        assert_int_equal(rule->base, FRAME_UNKNOWN);
        return;
    }
    Dwarf_Op *cfa;
    size_t count;
    bool signal_frame;
    dwarf_frame_info(frame, NULL, NULL, &signal_frame);
    assert_int_equal(rule->base == FRAME_SIGNAL, signal_frame);
    assert_int_equal(dwarf_frame_cfa(frame, &cfa, &count), 0);
    bool simple = count == 1 && cfa->atom == DW_OP_bregx && saved_at(frame, RETURN_ADDRESS) == -8;
    assert_int_equal(rule->base == FRAME_SP, simple && cfa->number == SP);
    assert_int_equal(rule->base == FRAME_FP, simple && cfa->number == BP);
    assert_int_equal(rule->base == FRAME_FP2, simple && cfa->number == BX);
    if (rule->base == FRAME_SP || rule->base == FRAME_FP) {
        assert_int_equal(rule->offset, cfa->number2);
        assert_int_equal(rule->saved_fp == FP_AT_CFA ? rule->fp_offset : 0, saved_at(frame, BP));
        assert_int_equal(rule->fp2_offset == FP2_LOST ? 0 : rule->fp2_offset, saved_at(frame, BX));
    }
    free(frame);
}

static bool compare(const struct frame_rule *rule, void *context) {
    struct comparison *comparison = context;
    compare_at(comparison, &comparison->last, rule->start - 1);
    compare_at(comparison, rule, rule->start);
    comparison->last = *rule;
    comparison->seen[rule->base]++;
    return true;
}

static struct comparison compare_file(const char *path, const char *reference) {
    struct comparison comparison = {.object = fixture_open(path, NULL)};
    size_t size;
    uint8_t *bytes = fixture_read(reference, &size);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)bytes, size);
    comparison.reference = dwarf_getcfi_elf(elf);
    assert_true(object_each_frame_rule(comparison.object, compare, &comparison));
    assert_null(object_damage(comparison.object));
    dwarf_cfi_end(comparison.reference);
    elf_end(elf);
    free(bytes);
    object_close(comparison.object);
    return comparison;
}

static void test_c_library(void **state) {
    (void)state;
    struct link_map *library;
    assert_int_equal(dlinfo(dlopen("libc.so.6", RTLD_LAZY), RTLD_DI_LINKMAP, &library), 0);
    struct comparison whole = compare_file(library->l_name, library->l_name);
    assert_true(whole.seen[FRAME_SP] > 10000);
    assert_true(whole.seen[FRAME_FP] && whole.seen[FRAME_SIGNAL] && whole.seen[FRAME_OUTERMOST]);
    fixture_drop_sections(library->l_name, "bare");
    struct comparison bare = compare_file("bare", library->l_name);
    assert_memory_equal(bare.seen, whole.seen, sizeof whole.seen);
}

static void test_static_program_has_no_index(void **state) {
    (void)state;
    fixture_shell("clang -O2 -w -static -Wl,--no-eh-frame-hdr $SOURCES/layout.c -o app");
    assert_true(compare_file("app", "app").seen[FRAME_SP] > 1000);
}

static bool keep_realigned(const struct frame_rule *rule, void *context) {
    *(struct frame_rule *)context = *rule;
    return rule->base != FRAME_FP_SAVED;
}

static void test_expressions(void **state) {
    (void)state;
    fixture_shell("echo 'void g(void *, void *); void f(int n) { _Alignas(64) char a[64];"
                  "g(a, __builtin_alloca(n)); }' | gcc -xc -O2 -shared -fPIC - -o realigns");
    assert_int_equal(compare_file("realigns", "realigns").seen[FRAME_PLT], 1);
    struct object *object = fixture_open("realigns", NULL);
    struct frame_rule rule;
    assert_false(object_each_frame_rule(object, keep_realigned, &rule));
    assert_int_equal(rule.offset, -8);
    assert_int_equal(rule.saved_fp, FP_AT_FP);
    assert_int_equal(rule.fp_offset, 0);
    object_close(object);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_c_library),
        cmocka_unit_test(test_static_program_has_no_index),
        cmocka_unit_test(test_expressions),
    };
    return cmocka_run_group_tests(tests, fixture_enter, fixture_leave);
}
