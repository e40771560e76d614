// This process's own perf map, and the names that V8 writes in one.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/hosted.h"
#include "target/perf_map.h"
#include "unit.h"

static char path[64];
static size_t total_bytes;

static int remove_map(void **state) {
    (void)state;
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    unlink(path);
    return 0;
}

static void write_map(const char *text) {
    FILE *file = fopen(path, "wx");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static struct perf_map *read_map(void) {
    struct process process;
    assert_int_equal(process_read(getpid(), &process, NULL), 0);
    struct perf_map *map = perf_map_open(&process, &total_bytes);
    process_clear(&process);
    assert_non_null(map);
    perf_map_finish(map);
    return map;
}

static const char *name_at(struct perf_map *map, uint64_t address) {
    return perf_map_name(map, (struct run_address){address}) ?: "none";
}

static void the_latest_whole_line_names_an_address(void **state) {
    (void)state;
    write_map("1010 10 old\n\nnonsense\n-1 5 negative\n3000 10\n0x1000 0x100 void a.B.new(int)\n"
              "1080 10 inner\nffffffffffffffff ffffffffffffffff last\n2000 10 unfinis");
    struct perf_map *map = read_map();
    assert_string_equal(name_at(map, 0xfff), "none");
    assert_string_equal(name_at(map, 0x1010), "void a.B.new(int)");
    assert_string_equal(name_at(map, 0x108f), "inner");
    assert_string_equal(name_at(map, 0x1090), "void a.B.new(int)");
    assert_string_equal(name_at(map, 0x1100), "none");
    assert_string_equal(name_at(map, 0x2000), "none");
    assert_string_equal(name_at(map, 0x3000), "none");
    perf_map_free(map);
}

static void assert_refused(const char *reason) {
    struct perf_map *map = read_map();
    assert_string_equal(name_at(map, 0x1000), "none");
    assert_non_null(strstr(perf_map_refusal(map) ?: "", reason));
    perf_map_free(map);
    unlink(path);
}

static void only_a_plain_and_recent_file_is_read(void **state) {
    (void)state;
    assert_int_equal(symlink("elsewhere", path), 0);
    assert_refused("link");
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_refused("no plain file");
    write_map("1000 10 name\n");
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[2]){{1, 0}, {1, 0}}, 0), 0);
    assert_refused("older");
    write_map("1000 10 name\n");
    assert_int_equal(truncate(path, 1 << 30), 0);
    assert_refused("too large");
    write_map("1000 10 name\n");
    if (chown(path, getuid() + 1, 0) == 0)
        assert_refused("another user");
}

static void a_lease_is_not_waited_for(void **state) {
    (void)state;
    write_map("1000 10 name\n");
    signal(SIGIO, SIG_IGN);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_leased = fcntl(fd, F_SETLEASE, F_WRLCK) == 0;
    if (is_leased)
        assert_refused("cannot be read");
    close(fd);
    if (!is_leased)
        skip();
}

static void all_maps_share_one_limit(void **state) {
    (void)state;
    write_map("1000 10 name\n");
    const size_t others = total_bytes = PERF_MAPS_MOST_BYTES - 20;
    struct perf_map *first = read_map();
    assert_string_equal(name_at(first, 0x1000), "name");
    assert_refused("no room");
    perf_map_free(first);
    assert_int_equal(total_bytes, others);
    total_bytes = 0;
}

static void names_from_v8_lose_their_tier(void **state) {
    (void)state;
    static const struct {
        const char *name, *function, *file;
        uint32_t line;
    } cases[] = {
        {"JS:*spin /my app/a.js:3:14", "spin", "/my app/a.js", 3},
        {"LazyCompile:~get size node:fs:12", "get size", "node:fs", 12},
        {"JS:^ file:///a.mjs:1:1", "(anonymous)", "file:///a.mjs", 1},
        {"JS:", "JS:", "", 0},
        {"long a.B.work(int)", "long a.B.work(int)", "", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ebprof_frame frame = {0};
        assert_true(hosted_split_name(cases[i].name, &frame));
        assert_string_equal(frame.function, cases[i].function);
        assert_string_equal(frame.file ?: "", cases[i].file);
        assert_int_equal(frame.line, cases[i].line);
        free(frame.function);
        free(frame.file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_latest_whole_line_names_an_address, remove_map),
        cmocka_unit_test_setup(only_a_plain_and_recent_file_is_read, remove_map),
        cmocka_unit_test_setup(a_lease_is_not_waited_for, remove_map),
        cmocka_unit_test_setup(all_maps_share_one_limit, remove_map),
        cmocka_unit_test(names_from_v8_lose_their_tier),
    };
    return cmocka_run_group_tests(tests, NULL, remove_map);
}
