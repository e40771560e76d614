// Lines and inlined calls, from each compiler's DWARF.
#include "base/text.h"
#include "binary/lines.h"
#include "fixture.h"
#include "unit.h"

static void build(const char *command) {
    fixture_shell("cd $SOURCES && %s -O2 -w layout.c -o $FOLDER/app", command);
}

static void check_app(void) {
    struct object *object = fixture_open("app", NULL);
    struct source_line line = object_line_at(object, fixture_address(object, "hidden"));
    assert_int_equal(line.line, fixture_line_of("layout.c", "line of hidden"));
    assert_null(object_line_at(object, fixture_address(object, "_start")).file);

    struct inlined_call calls[3];
    elf_address inside = fixture_address_by_nm("app", "in_inner");
    assert_int_equal(object_inlined_at(object, inside, calls, 1), 1);
    assert_int_equal(object_inlined_at(object, inside, calls, 3), 2);
    object_trim(object);
    assert_true(text_ends_with(line.file, "/binary/layout.c"));
    assert_string_equal(calls[0].raw_name, "inner");
    assert_int_equal(calls[0].called_from.line, fixture_line_of("layout.c", "call of inner"));
    assert_string_equal(calls[1].raw_name, "outer");
    assert_int_equal(calls[1].called_from.line, fixture_line_of("layout.c", "call of outer"));
    assert_string_equal(calls[1].called_from.file, line.file);

    assert_int_equal(object_inlined_copies(object, fixture_address(object, "sometimes_inlined")),
                     2);
    assert_int_equal(object_inlined_copies(object, fixture_address(object, "hidden")), 0);
    assert_int_equal(object_inlined_copies_named(object, "outer"), 1);
    assert_int_equal(object_inlined_copies_named(object, "out"), 0);
    object_close(object);
}

static void test_compilers(void **state) {
    (void)state;
    build("gcc -g");
    check_app();
    fixture_shell("objcopy --compress-debug-sections=zstd app && readelf -t app | grep -q ZSTD");
    check_app();
    build("gcc -gdwarf-4 -gz");
    check_app();
    build("gcc -g -gz=zlib-gnu -ffunction-sections -Wl,--gc-sections,-u,pointers");
    check_app();
    build("clang -g -fuse-ld=lld");
    check_app();
}

// With an earlier unit, so that no base is 0.
static void build_split(const char *command) {
    fixture_shell(
        "echo 'int v; static int f(int x) { return v ? x : v++; } int g(int x) { while (x--)"
        " v += f(x); return v; }' >first.c && for source in first.c $SOURCES/layout.c; do "
        "%s -gsplit-dwarf -O2 -w -c $source; done && gcc first.o layout.o -o app",
        command);
}

static void test_split_dwarf(void **state) {
    (void)state;
    const char *commands[] = {"gcc -g", "gcc -g -ffunction-sections", "gcc -gdwarf-4",
                              "clang -g -fno-split-dwarf-inlining",
                              "clang -gdwarf-4 -fno-split-dwarf-inlining"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        build_split(commands[i]);
        check_app();
    }
    fixture_shell("cp first.dwo layout.dwo");
    struct object *object = fixture_open("app", NULL);
    assert_int_equal(object_inlined_copies_named(object, "outer"), 0);
    assert_int_equal(object_inlined_copies_named(object, "f"), 1);
    assert_non_null(object_line_at(object, fixture_address(object, "hidden")).file);
    object_close(object);
}

static void test_shared_by_dwz(void **state) {
    (void)state;
    build("gcc -g");
    fixture_shell("cp app twin && dwz -m common -M common app twin && test -s common");
    check_app();
    fixture_shell("rm common && mkfifo common");
    struct object *object = fixture_open("app", NULL);
    assert_int_equal(object_inlined_copies_named(object, "outer"), 0);
    object_close(object);
}

static void test_cplusplus_names(void **state) {
    (void)state;
    fixture_shell("echo 'namespace ns { volatile int v; int f(int x) { return v + x; } }"
                  "int main(int n, char **) { return ns::f(n) * 2; }' | g++ -xc++ -O2 -g - -o app");
    struct object *object = fixture_open("app", NULL);
    assert_int_equal(object_inlined_copies(object, fixture_address(object, "_ZN2ns1fEi")), 1);
    const char *names[] = {"f", "ns::f", "ns::f(int)", "_ZN2ns1fEi"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_int_equal(object_inlined_copies_named(object, names[i]), 1);
    assert_int_equal(object_inlined_copies_named(object, "other::f"), 0);
    object_close(object);
}

static void test_split_function_is_not_a_copy_of_itself(void **state) {
    (void)state;
    fixture_shell(
        "echo 'int puts(const char *); int f(int x) { if (__builtin_expect(x, 1)) return 0;"
        "puts(\"a\"); puts(\"b\"); puts(\"c\"); puts(\"d\"); return puts(\"e\"); }"
        "int (*volatile p)(int) = f; int main(int n) { return p(n); }' |"
        "gcc -xc -O2 -g -w - -o app && readelf -wi app | grep -q inlined_subroutine");
    struct object *object = fixture_open("app", NULL);
    assert_int_equal(object_inlined_copies(object, fixture_address(object, "f")), 0);
    object_close(object);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_compilers),
        cmocka_unit_test(test_split_dwarf),
        cmocka_unit_test(test_shared_by_dwz),
        cmocka_unit_test(test_cplusplus_names),
        cmocka_unit_test(test_split_function_is_not_a_copy_of_itself),
    };
    return cmocka_run_group_tests(tests, fixture_enter, fixture_leave);
}
