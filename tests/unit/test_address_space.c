// Address spaces and selection, on the test's own process: its pointers are the right answers.
#include "unit.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "binary/linking.h"
#include "select/select.h"

static struct object_pool *pool;
static struct address_space *space;

static int read_self(void **state) {
    (void)state;
    pool = object_pool_new((struct ebprof_strings){0}, false);
    return space_read(pool, getpid(), &space, NULL);
}

static int forget_self(void **state) {
    (void)state;
    space_free(space);
    object_pool_free(pool);
    return 0;
}

static struct code_location location_of(const void *pointer) {
    return space_locate(space, (struct run_address){(uintptr_t)pointer});
}

static struct code_location in_libc(const char *name) {
    void *libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    struct code_location location = location_of(dlsym(libc, name));
    dlclose(libc);
    return location;
}

static int choose(struct object *object, const char *wanted, const char *unwanted,
                  struct selection *selection) {
    struct patterns patterns = {0}, excluded = {0};
    assert_int_equal(patterns_parse(wanted, &patterns, NULL), 0);
    if (unwanted)
        assert_int_equal(patterns_parse(unwanted, &excluded, NULL), 0);
    selection_free(selection);
    int result = select_functions(space, object, &patterns, &excluded, NULL, selection, NULL);
    patterns_free(&patterns);
    patterns_free(&excluded);
    return result < 0 ? result : (int)selection->count;
}

static void files_are_opened_once(void **state) {
    (void)state;
    struct object *object;
    assert_int_equal(object_pool_open(pool, "/proc/self/exe", &object, NULL), 0);
    assert_ptr_equal(object, space->objects.items[0].object);
    assert_int_equal(location_of(read_self).address,
                     object_symbol_named(object, "read_self")->address);
    assert_int_equal(space->unreadable.count, 0);
    assert_int_equal(object_pool_open(pool, "/dev/null", &object, NULL), -ENOEXEC);
}

// libc's own slots, some of them not bound yet.
static void slots_lead_where_the_loader_would(void **state) {
    (void)state;
    struct object *libc = in_libc("puts").object;
    struct slots slots = object_slots(libc);
    int checked = 0;
    list_each (slot, &slots) {
        struct code_location expected =
            location_of(slot->symbol ? dlsym(RTLD_DEFAULT, slot->symbol) : NULL);
        if (!slot->got || !expected.object)
            continue;
        struct code_location actual = space_resolve_slot(space, libc, slot->address);
        assert_ptr_equal(actual.object, expected.object);
        assert_int_equal(actual.address, expected.address);
        checked++;
    }
    assert_true(checked > 2);
}

static void every_ifunc_resolves_as_dlsym_does(void **state) {
    (void)state;
    struct object *libc = in_libc("puts").object;
    struct symbols symbols = object_symbols(libc);
    int checked = 0;
    list_each (symbol, &symbols) {
        if (!symbol->ifunc || !symbol->exported || symbol->old_version)
            continue;
        const char *reason;
        struct code_location expected = in_libc(symbol->raw_name);
        struct code_location actual =
            space_explain_ifunc(space, (struct code_location){libc, symbol->address}, &reason);
        assert_ptr_equal(actual.object, expected.object);
        assert_int_equal(actual.address, expected.address);
        assert_true(actual.object || strstr(reason, "vDSO"));
        checked++;
    }
    assert_true(checked > 20);
}

static void aliases_are_one_function_under_the_name_asked_for(void **state) {
    (void)state;
    struct object *libc = in_libc("puts").object;
    struct selection selection = {0};
    assert_int_equal(choose(libc, "__libc_malloc,malloc,mallo?", NULL, &selection), 1);
    assert_string_equal(selection.items->name, "__libc_malloc");
    assert_int_equal(choose(libc, "__libc_malloc", "malloc", &selection), 0);
    assert_int_equal(choose(libc, "malloc", "_*", &selection), 1);
    assert_int_equal(choose(libc, "strlen", NULL, &selection), 1);
    assert_int_equal(selection.items->location.address, in_libc("strlen").address);
    selection_free(&selection);
}

static void objects_go_by_path_or_short_name(void **state) {
    (void)state;
    struct object *libc = in_libc("puts").object, *self = space->objects.items[0].object;
    struct selection selection = {0};
    assert_int_equal(choose(libc, "libc:puts,libc.so:fputs,libc.so.6:fgets", NULL, &selection), 3);
    assert_int_equal(
        choose(libc, "lib:puts,libcrypto:puts,test_address_space:puts", NULL, &selection), 0);
    assert_int_equal(
        choose(self, "test_address_space:main,/proc/self/exe:read_self", NULL, &selection), 2);
    selection_free(&selection);
}

static void an_object_also_goes_by_its_path_in_the_process(void **state) {
    (void)state;
    struct object *self = space->objects.items[0].object;
    struct mapping *mapping = space->process.mappings.items;
    struct selection selection = {0};
    char *path = mapping->path, elsewhere[] = "/container/app";
    mapping->path = elsewhere;
    int count = choose(self, "app:main,/container/app:read_self", NULL, &selection);
    mapping->path = path;
    assert_int_equal(count, 2);
    selection_free(&selection);
}

static void an_address_must_start_a_function(void **state) {
    (void)state;
    struct code_location location = in_libc("puts");
    struct selection selection = {0};
    char text[64];
    snprintf(text, sizeof text, "libc:0x%lx", location.address);
    assert_int_equal(choose(location.object, text, NULL, &selection), 1);
    assert_string_equal(selection.items->name, "puts");
    snprintf(text, sizeof text, "libc:0x%lx", location.address + 1);
    assert_int_equal(choose(location.object, text, NULL, &selection), -EINVAL);
    assert_int_equal(choose(location.object, "libc:0x10", NULL, &selection), -EINVAL);
}

static void assert_explains(const char *text, const char *expected) {
    struct patterns patterns = {0};
    struct ebprof_error error;
    const struct address_space *spaces = space;
    assert_int_equal(patterns_parse(text, &patterns, NULL), 0);
    assert_int_equal(select_explain_miss(&spaces, 1, patterns.items, NULL, &error), -ENOENT);
    if (!strstr(error.message, expected))
        assert_string_equal(error.message, expected);
    patterns_free(&patterns);
}

static void a_miss_is_explained(void **state) {
    (void)state;
    assert_explains("test_address_space:raed_self", "did you mean read_self");
    assert_explains("libc:GETPWNAM", "did you mean getpwnam");
    assert_explains("libc:environ", "a variable");
    assert_explains("libcmokca:f", "did you mean libcmocka");
    assert_explains("test_address_space:dlsym", "another object defines it");
}

static void *map_as_code(const char *name, const void *bytes, size_t size) {
    int fd = memfd_create(name, MFD_CLOEXEC);
    assert_int_equal(write(fd, bytes, size), size);
    void *code = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    assert_ptr_not_equal(code, MAP_FAILED);
    close(fd);
    return code;
}

// One path is a part of the other, and so of the other's message.
static void each_unreadable_object_has_its_own_reason(void **state) {
    (void)state;
    static const char cut[] = "\177ELF", narrow[64] = "\177ELF\1";
    void *first = map_as_code("plug", cut, sizeof cut);
    void *second = map_as_code("plugin", narrow, sizeof narrow);
    struct address_space *now;
    struct patterns patterns = {0};
    assert_int_equal(space_read(pool, getpid(), &now, NULL), 0);
    assert_int_equal(patterns_parse("plug:f,plugin:f,libc:f", &patterns, NULL), 0);
    assert_non_null(strstr(pattern_unreadable_object(&patterns.items[0], now), "truncated"));
    assert_non_null(strstr(pattern_unreadable_object(&patterns.items[1], now), "32-bit"));
    assert_null(pattern_unreadable_object(&patterns.items[2], now));
    patterns_free(&patterns);
    space_free(now);
    munmap(first, sizeof cut);
    munmap(second, sizeof narrow);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_opened_once),
        cmocka_unit_test(slots_lead_where_the_loader_would),
        cmocka_unit_test(every_ifunc_resolves_as_dlsym_does),
        cmocka_unit_test(aliases_are_one_function_under_the_name_asked_for),
        cmocka_unit_test(objects_go_by_path_or_short_name),
        cmocka_unit_test(an_object_also_goes_by_its_path_in_the_process),
        cmocka_unit_test(an_address_must_start_a_function),
        cmocka_unit_test(a_miss_is_explained),
        cmocka_unit_test(each_unreadable_object_has_its_own_reason),
    };
    return cmocka_run_group_tests(tests, read_self, forget_self);
}
