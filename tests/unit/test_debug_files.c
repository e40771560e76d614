// Symbols and lines from outside a stripped file.
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "binary/lines.h"
#include "fixture.h"
#include "unit.h"

// "other" is another build of "app"; "plain" and "plain-other" have no build ID.
static int build_programs(void **state) {
    if (fixture_enter(state))
        return -1;
    fixture_shell(
        "build() { gcc -g -w $2 $SOURCES/layout.c -o $1.full && objcopy -S $1.full $1 && "
        "objcopy --only-keep-debug $1.full $1.debug; }; build app -O1 && build other -O0 &&"
        "build plain '-O2 -Wl,--build-id=none' && "
        "build plain-other '-O0 -Wl,--build-id=none'");
    return 0;
}

#define ID "$(readelf -n app | awk '/Build ID/ {print $3}')"
#define BY_ID "root/usr/lib/debug/.build-id/$(echo " ID " | sed 's|..|&/|').debug"

static bool has_symbols(const char *path, const struct debug_search *search) {
    struct object *object = fixture_open(path, search);
    const struct symbol *symbol = object_symbol_named(object, "hidden");
    bool found = symbol != NULL;
    if (found)
        assert_int_equal(object_line_at(object, symbol->address).line,
                         fixture_line_of("layout.c", "line of hidden"));
    object_close(object);
    return found;
}

static void test_by_build_id(void **state) {
    (void)state;
    struct debug_search search = {.root = "root"};
    assert_false(has_symbols("app", &search));
    fixture_shell("install -D other.debug " BY_ID);
    assert_false(has_symbols("app", &search));
    fixture_shell("install -D app.debug " BY_ID);
    assert_true(has_symbols("app", &search));
    assert_false(has_symbols("app", NULL));
}

static void test_root_is_hostile(void **state) {
    (void)state;
    struct debug_search search = {.root = "root"};
    fixture_shell("install -D app.debug " BY_ID " && ln -sf $PWD/app.debug " BY_ID);
    assert_false(has_symbols("app", &search));
    fixture_shell("ln -sf ../../../../../../app.debug " BY_ID);
    assert_false(has_symbols("app", &search));
    fixture_shell("cp app.debug root/inside && ln -sf /inside " BY_ID);
    assert_true(has_symbols("app", &search));
    fixture_shell("rm " BY_ID " && mkfifo " BY_ID);
    assert_false(has_symbols("app", &search));
    fixture_shell("rm -r root");
}

static void test_root_may_go_before_the_search(void **state) {
    (void)state;
    fixture_shell("install -D app.debug " BY_ID " && ln -s root fleeting");
    struct object *object = fixture_open("app", &(struct debug_search){.root = "fleeting"});
    fixture_shell("rm fleeting");
    assert_non_null(object_symbol_named(object, "hidden"));
    object_close(object);
}

static int open_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void test_one_descriptor_for_each_file(void **state) {
    (void)state;
    fixture_shell("install -D app.debug " BY_ID);
    int before = open_descriptors();
    struct debug_search search = {.root = "root"};
    struct object *alone = fixture_open("other", &search);
    assert_int_equal(open_descriptors(), before + 1);
    struct object *with_debug_file = fixture_open("app", &search);
    assert_non_null(
        object_line_at(with_debug_file, fixture_address(with_debug_file, "hidden")).file);
    assert_int_equal(open_descriptors(), before + 3);
    object_close(alone);
    object_close(with_debug_file);
    assert_int_equal(open_descriptors(), before);
}

static void test_by_link(void **state) {
    (void)state;
    const char *builds[][2] = {{"app", "other"}, {"plain", "plain-other"}};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        fixture_shell("rm -rf bin && mkdir -p bin/.debug && cp %s.debug bin/link && "
                      "objcopy --add-gnu-debuglink=bin/link %s bin/app && ln -sf bin/app alias",
                      builds[i][0], builds[i][0]);
        assert_true(has_symbols("bin/app", NULL));
        assert_true(has_symbols("alias", NULL));
        fixture_shell("mv bin/link bin/.debug/");
        assert_true(has_symbols("bin/app", NULL));
        fixture_shell("cp %s.debug bin/.debug/link", builds[i][1]);
        assert_false(has_symbols("bin/app", NULL));
    }
}

static void test_named_files(void **state) {
    (void)state;
    const char *files[] = {"missing", "other.debug", "plain-other.full", "app.debug", "plain.full"};
    struct debug_search search = {.files = {files, 3}};
    assert_false(has_symbols("app", &search));
    assert_false(has_symbols("plain", &search));
    search.files.count = COUNT_OF(files);
    assert_true(has_symbols("app", &search));
    assert_true(has_symbols("plain", &search));
    struct object *object = fixture_open("app", &search);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_int_equal(object_uses_debug_file(object, i), i == 3);
    object_close(object);
}

static void test_embedded(void **state) {
    (void)state;
    const char *builds[] = {"other", "app"};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        fixture_shell("objcopy -S -K hidden %s.debug mini && xz -f0 mini && "
                      "objcopy --add-section .gnu_debugdata=mini.xz app embedded",
                      builds[i]);
        struct object *object = fixture_open("embedded", NULL);
        const struct symbol *symbol = object_symbol_named(object, "hidden");
        assert_int_equal(symbol ? symbol->address : 0,
                         i ? fixture_address_by_nm("app.full", "hidden") : 0);
        object_close(object);
    }
}

static void test_debuginfod_only_when_asked(void **state) {
    (void)state;
    char url[256] = "file://";
    assert_non_null(getcwd(url + strlen(url), sizeof url - strlen(url)));
    struct ebprof_error error;
    setenv("DEBUGINFOD_URLS", " ", 1);
    assert_true(debuginfod_check(&error) < 0);
    assert_non_null(strstr(error.message, "DEBUGINFOD_URLS"));
    setenv("DEBUGINFOD_URLS", url, 1);
    assert_int_equal(debuginfod_check(&error), 0);
    setenv("DEBUGINFOD_CACHE_PATH", "cache", 1);
    struct debug_search search = {.debuginfod = true};
    fixture_shell("install -D other.debug buildid/" ID "/debuginfo");
    assert_false(has_symbols("app", &search));
    fixture_shell("rm -r cache && install -D app.debug buildid/" ID "/debuginfo");
    assert_false(has_symbols("app", &(struct debug_search){0}));
    fixture_shell("test ! -e cache");
    assert_true(has_symbols("app", &search));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_by_build_id),
        cmocka_unit_test(test_root_is_hostile),
        cmocka_unit_test(test_root_may_go_before_the_search),
        cmocka_unit_test(test_one_descriptor_for_each_file),
        cmocka_unit_test(test_by_link),
        cmocka_unit_test(test_named_files),
        cmocka_unit_test(test_embedded),
        cmocka_unit_test(test_debuginfod_only_when_asked),
    };
    return cmocka_run_group_tests(tests, build_programs, fixture_leave);
}
