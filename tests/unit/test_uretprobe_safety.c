// Where a uretprobe is safe, in code from both compilers.
#include "unit.h"

#include <string.h>

#include "analysis/traits.h"
#include "base/text.h"
#include "fixture.h"
#include "subject.h"

static const char *const compilers[] = {
    "gcc -O0",
    "gcc -O2",
    "gcc -O2 -fno-pie -no-pie -fcf-protection -fstack-clash-protection -fno-omit-frame-pointer",
    "clang -O0",
    "clang -O2",
};

static struct subject compile(const char *compiler, const char *source) {
    fixture_shell("%s -w \"$SOURCES/../plan/%s\" -o program", compiler, source);
    return subject_open("program");
}

static bool is_named(const struct symbol *symbol, const char *prefix) {
    return text_starts_with(symbol->raw_name, prefix) && !strchr(symbol->raw_name, '.');
}

static void each_function_gets_the_verdict_in_its_name(void **state) {
    (void)state;
    static const char *const prefixes[] = {[false] = "unsafe_", [true] = "closed_"};
    int wrong = 0, checked = 0;
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        struct subject subject = compile(compilers[i], "verdicts.c");
        struct symbols symbols = object_symbols(subject.object);
        list_each (symbol, &symbols) {
            struct safety safety = safety_of_function(
                subject.analysis, (struct code_location){subject.object, symbol->address});
            for (size_t verdict = 0; verdict < COUNT_OF(prefixes); verdict++) {
                checked += is_named(symbol, prefixes[verdict]);
                if (!is_named(symbol, prefixes[verdict]) || safety.is_proved == verdict)
                    continue;
                print_error("%s, %s: %s\n", compilers[i], symbol->raw_name, safety.reason);
                wrong++;
            }
        }
        wrong += safety_process_traits(subject.analysis)->switches_stacks;
        subject_close(&subject);
    }
    assert_int_equal(wrong, 0);
    assert_int_equal(checked, 26 * COUNT_OF(compilers));
}

// The traits of a process come only from the functions that the quick scan picks.
static bool is_seen_to_switch(const struct subject *subject, elf_address address) {
    struct extents loaders = code_stack_loaders(routines_index(subject->routines, subject->object));
    list_each (loader, &loaders)
        if (loader->start == address)
            return routine_at(subject->routines, subject->object, address)->traits & TRAIT_SWITCHES;
    return false;
}

static void each_way_to_switch_stacks_is_seen(void **state) {
    (void)state;
    int missed = 0, seen = 0;
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        struct subject subject = compile(compilers[i], "switches.c");
        struct symbols symbols = object_symbols(subject.object);
        list_each (symbol, &symbols) {
            if (!is_named(symbol, "switch_"))
                continue;
            bool is_seen = is_seen_to_switch(&subject, symbol->address);
            if (!is_seen)
                print_error("%s: %s\n", compilers[i], symbol->raw_name);
            seen += is_seen;
            missed += !is_seen;
        }
        assert_true(safety_process_traits(subject.analysis)->switches_stacks);

        subject_close(&subject);
    }
    assert_int_equal(missed, 0);
    assert_int_equal(seen, 9 * COUNT_OF(compilers));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_function_gets_the_verdict_in_its_name),
        cmocka_unit_test(each_way_to_switch_stacks_is_seen),
    };
    return cmocka_run_group_tests(tests, fixture_enter, fixture_leave);
}
