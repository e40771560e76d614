// Files that are not programs, or are cut short, corrupt, or absurdly large.
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "binary/linking.h"
#include "fixture.h"
#include "object_check.h"
#include "unit.h"

static int build_seeds(void **state) {
    if (fixture_enter(state))
        return -1;
    fixture_shell("sh $SOURCES/../../fuzz/elf-seeds.sh .");
    return 0;
}

static void assert_refused(const char *path, const char *reason) {
    struct object *object;
    struct ebprof_error error = {0};
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    assert_true(object_open(fd, path, NULL, &object, &error) < 0);
    assert_non_null(strstr(error.message, path));
    if (!strstr(error.message, reason))
        assert_string_equal(error.message, reason);
    assert_int_equal(fcntl(fd, F_GETFD), -1);
}

static void patch(const char *path, uint64_t offset, uint64_t value, size_t size) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    assert_int_equal(pwrite(fd, &value, size, (off_t)offset), size);
    close(fd);
}

static void test_other_files_are_refused(void **state) {
    (void)state;
    fixture_shell("mkfifo pipe && mkdir folder && : >empty && echo '#!/bin/sh' >script && "
                  "gcc -c $SOURCES/versions.c -o unlinked");
    assert_refused("pipe", "not a regular file");
    assert_refused("folder", "a directory");
    assert_refused("empty", "not an ELF file");
    assert_refused("script", "not an ELF file");
    assert_refused("unlinked", "relocatable");
    static const struct {
        size_t offset, size;
        uint64_t value;
        const char *reason;
    } changes[] = {
        {EI_CLASS, 1, ELFCLASS32, "32-bit"},
        {offsetof(Elf64_Ehdr, e_machine), 2, EM_AARCH64, "another processor"},
        {offsetof(Elf64_Ehdr, e_type), 2, ET_CORE, "core dump"},
        {offsetof(Elf64_Ehdr, e_phnum), 2, 0xffff, "corrupt"},
        {offsetof(Elf64_Ehdr, e_shstrndx), 2, 1000, "corrupt"},
        {offsetof(Elf64_Ehdr, e_shoff), 8, UINT64_MAX - 8, "corrupt"},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        fixture_shell("cp packed changed");
        patch("changed", changes[i].offset, changes[i].value, changes[i].size);
        assert_refused("changed", changes[i].reason);
    }
    fixture_shell("head -c -1 packed >cut && head -c 2000 sectionless >cut-bare");
    assert_refused("cut", "truncated");
    assert_refused("cut-bare", "truncated");
}

static void test_every_truncation_is_refused(void **state) {
    (void)state;
    size_t size;
    uint8_t *bytes = fixture_read("packed", &size);
    for (size_t length = 0; length < size; length += 13)
        assert_false(check_object_bytes(bytes, length));
    assert_true(check_object_bytes(bytes, size));
    free(bytes);
}

static void test_truncation_after_opening(void **state) {
    (void)state;
    fixture_shell("cp dwarf5 shrinking");
    struct object *early = fixture_open("shrinking", NULL), *late = fixture_open("shrinking", NULL);
    size_t available;
    const uint8_t *code = object_bytes(early, fixture_address(early, "sizeless"), &available);
    assert_int_equal(truncate("shrinking", 0), 0);
    assert_memory_equal(code, "\x90\x90\xc3", 3);
    assert_int_equal(object_symbols(late).count, 0);
    assert_non_null(object_damage(late));
    check_object(early);
    check_object(late);
    object_close(early);
    object_close(late);
}

// Opens a sparse copy of a program, whose symbol table claims this size.
static struct object *open_with_symbol_table_of(uint64_t claimed) {
    size_t size;
    uint8_t *bytes = fixture_read("packed", &size);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)bytes;
    fixture_shell("cp packed huge && truncate -s 64G huge");
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(bytes + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB)
            patch("huge", (uint64_t)((const uint8_t *)&sections[i].sh_size - bytes), claimed, 8);
    free(bytes);
    return fixture_open("huge", NULL);
}

static void test_huge_tables(void **state) {
    (void)state;
    struct object *object = open_with_symbol_table_of(60ULL << 30);
    assert_non_null(object_symbol_named(object, "visible"));
    assert_string_equal(object_damage(object), "symbol table");
    object_close(object);
}

static long peak_megabytes(void) {
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss >> 10;
}

static void test_holes_take_no_memory(void **state) {
    (void)state;
    long before = peak_megabytes();
    struct object *object = open_with_symbol_table_of(256 << 20);
    assert_non_null(object_symbol_named(object, "hidden"));
    assert_in_range(peak_megabytes() - before, 0, 128);
    object_close(object);
}

static void test_unpacking_is_bounded(void **state) {
    (void)state;
    fixture_shell("cp packed padded && truncate -s 129M padded && xz -0 padded && "
                  "objcopy -S --add-section .gnu_debugdata=padded.xz packed bomb");
    struct object *object = fixture_open("bomb", NULL);
    assert_null(object_symbol_named(object, "hidden"));
    assert_string_equal(object_damage(object), "MiniDebugInfo");
    object_close(object);
}

static void test_seeded_corruption(void **state) {
    (void)state;
    static const uint64_t extremes[] = {0, 1, 0x7fffffff, 0xffffffff, INT64_MAX, UINT64_MAX};
    const char *paths[] = {"dwarf5",      "dwarf4", "clang", "static",
                           "sectionless", "mini",   "go",    "unterminated"};
    enum { ROUNDS = 400 };
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        size_t size, opened = 0;
        uint8_t *original = fixture_read(paths[i], &size), *bytes = malloc(size);
        for (int round = 0; round < ROUNDS; round++) {
            memcpy(bytes, original, size);
            for (uint64_t left = 1 + random_below(&seed, 24); left; left--) {
                uint64_t value = random_below(&seed, 2)
                                     ? random_next(&seed)
                                     : extremes[random_below(&seed, COUNT_OF(extremes))];
                size_t width = 1U << random_below(&seed, 4);
                memcpy(bytes + random_below(&seed, size / width) * width, &value, width);
            }
            opened += check_object_bytes(bytes, size);
        }
        assert_true(opened > ROUNDS / 2);
        free(original);
        free(bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_holes_take_no_memory), // First, while the peak is still low.
        cmocka_unit_test(test_other_files_are_refused),
        cmocka_unit_test(test_every_truncation_is_refused),
        cmocka_unit_test(test_truncation_after_opening),
        cmocka_unit_test(test_huge_tables),
        cmocka_unit_test(test_unpacking_is_bounded),
        cmocka_unit_test(test_seeded_corruption),
    };
    return cmocka_run_group_tests(tests, build_seeds, fixture_leave);
}
