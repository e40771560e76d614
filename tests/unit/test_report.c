// Saving and loading reports.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/list.h"
#include "base/text.h"
#include "format/reader.h"
#include "model/histogram.h"
#include "model/profile.h"
#include "sample_profile.h"
#include "unit.h"

static const struct ebprof_write_options as_json = {.format = EBPROF_FORMAT_JSON};

static struct ebprof_profile *parsed(const char *bytes, size_t size) {
    struct ebprof_profile *profile = NULL;
    struct ebprof_error error = {0};
    report_parse(bytes, size, "r.json", &profile, &error);
    assert_string_equal(error.message, "");
    return profile;
}

// Frees `copy`.
static void assert_same_outputs(const struct ebprof_profile *profile, struct ebprof_profile *copy) {
    for (int format = 0; format <= EBPROF_FORMAT_FINDINGS; format++) {
        struct ebprof_write_options options = {.format = format, .sort = EBPROF_COLUMN_NAME};
        size_t size, copy_size;
        char *text = sample_written(profile, options, &size);
        char *copy_text = sample_written(copy, options, &copy_size);
        assert_int_equal(size, copy_size);
        assert_memory_equal(text, copy_text, size);
        free(text);
        free(copy_text);
    }
    profile_free(copy);
}

static void a_loaded_report_gives_the_same_bytes_in_every_format(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 4; seed++) {
        struct ebprof_profile *profile = sample_profile(seed), *interval;
        if (seed % 2) {
            assert_true(histogram_record(&profile->functions.items[1]->times, UINT64_MAX - 1));
            profile->functions.items[1]->value_sum = -1.8e19;
            profile->heap->totals.allocated_bytes = (UINT64_C(1) << 53) + 1;
            profile_finish(profile);
        }
        assert_int_equal(ebprof_profile_interval(NULL, profile, &interval, NULL), 0);
        const struct ebprof_profile *saved = seed < 2 ? profile : interval;
        char *text = sample_written(saved, as_json, NULL);
        assert_same_outputs(saved, parsed(text, strlen(text)));
        free(text);
        profile_free(profile);
        profile_free(interval);
    }
}

static void assert_refused(const char *text, size_t size, const char *cause) {
    struct ebprof_profile *profile = NULL;
    struct ebprof_error error = {0};
    assert_true(report_parse(text, size, "r.json", &profile, &error) < 0);
    if (!strstr(error.message, cause))
        assert_string_equal(error.message, cause);
}

static void a_report_opens_however_it_was_saved_again(void **state) {
    (void)state;
    struct ebprof_profile *profile = sample_profile(1);
    char *saved = sample_written(profile, as_json, NULL);
    json_t *reals = json_loads(saved, JSON_DECODE_INT_AS_REAL, NULL);
    char *sorted = json_dumps(reals, JSON_SORT_KEYS | JSON_INDENT(1));
    char *marked = text_format("\xef\xbb\xbf\r\n%s\r\n", sorted);
    assert_same_outputs(profile, parsed(marked, strlen(marked)));
    for (size_t big_endian = 0; big_endian < 2; big_endian++) {
        size_t size = 2 * strlen(saved) + 2;
        char *wide = calloc(1, size);
        wide[big_endian] = '\xff';
        wide[!big_endian] = '\xfe';
        for (size_t i = 0; saved[i]; i++)
            wide[2 + 2 * i + big_endian] = saved[i];
        assert_same_outputs(profile, parsed(wide, size));
        assert_same_outputs(profile, parsed(wide + 2, size - 2));
        assert_refused(wide, size / 2 | 1, "truncated");
        wide[100 + !big_endian] = '\xdc'; // Half of a surrogate pair.
        assert_refused(wide, size, "damaged");
        free(wide);
    }
    json_decref(reals);
    free(saved);
    free(sorted);
    free(marked);
    profile_free(profile);
}

static void damage_is_refused_with_its_cause(void **state) {
    (void)state;
    static const char *const edits[][3] = {
        {"\"version\": 1", "\"version\": 2", "newer"},
        {"\"version\": 1", "\"version\": null", "version"},
        {"ebprof-report", "other", "not an ebprof report"},
        {"\n}\n", ",}", "invalid JSON at line"},
        {"\n}\n", "}{}", "more follows"},
        {"{", "[", "not a JSON object"},
        {"\"cpus\": 8", "\"cpus\": 8, \"cpus\": 9", "duplicate"},
        {"8", "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nested"},
        {"\"functions\": [", "\"functions\": 3, \"x\": [", "functions is not a list"},
        {"\"calls\":100", "\"calls\":-1", "functions[0].calls is not a whole number"},
        {"\"calls\":100", "\"calls\":1e30", "functions[0].calls is not a whole number"},
        {"\"calls\":100", "\"calls\":101", "functions[0].histogram does not hold as many"},
        {"\"count\":100", "\"count\":101", "do not add up"},
        {"\"min\":", "\"min\":1,\"x\":", "outside its first or last bucket"},
        {"\"buckets\":[", "\"buckets\":[[99999999999,1],", "buckets[1] is out of order"},
        {"\"name\":\"forward\"", "\"name\":null", "functions[0].name is missing"},
        {"\"parent\":-1", "\"parent\":0", "tree[0].parent is out of range"},
        {"\"function\":0", "\"function\":14", "tree[0].function is out of range"},
        {"\"heap_blocks\":17", "\"heap_blocks\":true", "lost.heap_blocks"},
    };
    struct ebprof_profile *profile = sample_profile(1);
    char *saved = sample_written(profile, as_json, NULL);
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const char *at = strstr(saved, edits[i][0]);
        assert_non_null(at);
        char *edited = text_format("%.*s%s%s", (int)(at - saved), saved, edits[i][1],
                                   at + strlen(edits[i][0]));
        assert_refused(edited, strlen(edited), edits[i][2]);
        free(edited);
    }
    assert_refused("", 0, "empty");
    for (size_t size = 1; size < strlen(saved) - 1; size += 97)
        assert_refused(saved, size, "truncated");
    free(saved);
    profile_free(profile);
}

static void a_fault_of_syntax_is_placed_exactly(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{\"a\":?,\"b\":1}", "line 1, column 6:"},
        {"\n  {\"a\":1,\n \"b\":?,\"c\":1}", "line 3, column 6:"},
        {"{,\"a\":1}", "line 1, column 2:"},
        {"{ }", "has no \"format\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);
}

static long allocations_to_failure;
static bool failure_lasts;

static void *failing_malloc(size_t size) {
    allocations_to_failure--;
    if (allocations_to_failure > 0 || (allocations_to_failure < 0 && !failure_lasts))
        return malloc(size);
    errno = ENOMEM;
    return NULL;
}

static int restore_malloc(void **state) {
    (void)state;
    json_set_alloc_funcs(malloc, free);
    return 0;
}

// Its tokens are short, since Jansson does not notice when its buffer for them fails to grow.
static void a_failed_allocation_is_not_taken_for_damage(void **state) {
    (void)state;
    static const char text[] = "{\"host\":\"here\",\"format\":\"ebprof-report\",\"version\":1,"
                               "\"duration_ns\":1,\"functions\":[],\"lost\":{}}";
    json_set_alloc_funcs(failing_malloc, free);
    for (int lasts = 0; lasts < 2; lasts++) {
        struct ebprof_profile *profile = NULL;
        failure_lasts = lasts;
        for (long failing = 1; !profile; failing++) {
            allocations_to_failure = failing;
            int status = report_parse(text, strlen(text), "r.json", &profile, NULL);
            assert_int_equal(status, allocations_to_failure > 0 ? 0 : -ENOMEM);
        }
        assert_string_equal(profile->host, "here");
        profile_free(profile);
    }
}

// Replaces some of the numbers, other than those that the reader can check against others.
static void push_to_extremes(json_t *json, uint64_t *seed) {
    static const char *const extremes[] = {"0", "1", "9223372036854775808", "18446744073709551615"};
    for (size_t i = 0; i < json_array_size(json); i++)
        push_to_extremes(json_array_get(json, i), seed);
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        const char *key = json_object_iter_key(at);
        bool unchecked = strstr(key, "_ns") || strstr(key, "_bytes") || strstr(key, "_calls") ||
                         strstr(key, "_blocks") || strcmp(key, "sum") == 0;
        if (!unchecked || strstr(key, "_per_") || !json_is_integer(json_object_iter_value(at)))
            push_to_extremes(json_object_iter_value(at), seed);
        else if (random_below(seed, 3) == 0)
            json_object_iter_set_new(json, at, json_string(extremes[random_below(seed, 4)]));
    }
}

static void extreme_numbers_upset_no_writer(void **state) {
    (void)state;
    struct ebprof_profile *usual = sample_profile(1);
    char *saved = sample_written(usual, as_json, NULL);
    for (uint64_t run = 0, seed = 0; run < 20; run++) {
        json_t *json = json_loads(saved, 0, NULL);
        struct ebprof_profile *profile = NULL;
        push_to_extremes(json, &seed);
        assert_int_equal(profile_from_json(json, "r.json", &profile, NULL), 0);
        char *again = sample_written(profile, as_json, NULL), *text = NULL;
        assert_same_outputs(profile, parsed(again, strlen(again)));
        size_t size;
        FILE *stream = open_memstream(&text, &size);
        assert_int_equal(ebprof_profile_write(profile, NULL, stream, NULL), 0);
        assert_int_equal(ebprof_profile_diff(profile, usual, NULL, stream, NULL), 0);
        fclose(stream);
        assert_false(strstr(text, "nan") || strstr(text, "inf%") || strstr(text, "inf "));
        free(text);
        free(again);
        profile_free(profile);
        json_decref(json);
    }
    free(saved);
    profile_free(usual);
}

// The tests of files run in a folder of their own.
struct scratch {
    char folder[32];
    struct ebprof_profile *profile;
};

static int enter_scratch(void **state) {
    struct scratch *scratch = *state = malloc(sizeof *scratch);
    *scratch = (struct scratch){"/tmp/ebprof-test-XXXXXX", sample_profile(1)};
    return mkdtemp(scratch->folder) ? chdir(scratch->folder) : -1;
}

// Fails if anything else was left in the folder.
static int leave_scratch(void **state) {
    struct scratch *scratch = *state;
    unlink("r.json");
    unlink("link.json");
    int status = chdir("/") || rmdir(scratch->folder);
    profile_free(scratch->profile);
    free(scratch);
    return status;
}

static int save(void **state, const char *path, struct ebprof_error *error) {
    struct ebprof_write_options options = {.size = sizeof options, .format = EBPROF_FORMAT_JSON};
    return ebprof_profile_save(((struct scratch *)*state)->profile, &options, path, error);
}

static struct stat status_of(const char *path) {
    struct stat status = {0};
    assert_int_equal(lstat(path, &status), 0);
    return status;
}

static void a_failed_save_leaves_the_old_file(void **state) {
    struct ebprof_error error;
    assert_int_equal(save(state, "r.json", NULL), 0);
    struct rlimit usual, tight;
    getrlimit(RLIMIT_FSIZE, &usual);
    tight = (struct rlimit){1000, usual.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    int status = save(state, "r.json", &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(status, -EFBIG);
    assert_non_null(strstr(error.message, "r.json"));
    struct ebprof_profile *loaded;
    assert_int_equal(ebprof_profile_load("r.json", &loaded, NULL), 0);
    assert_same_outputs(((struct scratch *)*state)->profile, loaded);

    assert_int_equal(truncate("r.json", (off_t)REPORT_MOST_BYTES + 1), 0);
    assert_int_equal(ebprof_profile_load("r.json", &loaded, NULL), -EFBIG);
}

static void bad_paths_are_found_beforehand(void **state) {
    (void)state;
    assert_int_equal(ebprof_check_writable("r.json", NULL), 0);
    assert_int_equal(access("r.json", F_OK), -1);
    assert_int_equal(ebprof_check_writable("missing/r.json", NULL), -ENOENT);
    assert_int_equal(ebprof_check_writable(".", NULL), -EISDIR);
    assert_int_equal(ebprof_check_writable("./", NULL), -EISDIR);
    assert_int_equal(symlink("link.json", "link.json"), 0);
    assert_int_equal(ebprof_check_writable("link.json", NULL), -ELOOP);
}

static void pipes_and_descriptors_are_written_in_place(void **state) {
    char start[2] = "", path[32];
    assert_int_equal(mkfifo("r.json", 0600), 0);
    assert_int_equal(save(state, "r.json", NULL), -ENXIO);
    int pipe = open("r.json", O_RDONLY | O_NONBLOCK);
    assert_int_equal(save(state, "r.json", NULL), 0);
    assert_int_equal(read(pipe, start, 1), 1);
    assert_string_equal(start, "{");
    assert_true(S_ISFIFO(status_of("r.json").st_mode));
    close(pipe);

    int file = open("link.json", O_WRONLY | O_CREAT, 0600);
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    assert_int_equal(save(state, path, NULL), 0);
    assert_true(lseek(file, 0, SEEK_CUR) > 1000);
    close(file);
}

static void our_own_link_is_followed_and_the_mode_kept(void **state) {
    close(open("r.json", O_WRONLY | O_CREAT, 0600));
    assert_int_equal(symlink("r.json", "link.json"), 0);
    assert_int_equal(save(state, "link.json", NULL), 0);
    assert_true(S_ISLNK(status_of("link.json").st_mode));
    assert_true(status_of("r.json").st_size > 1000);
    assert_int_equal(status_of("r.json").st_mode & 0777, 0600);
}

static void root_gives_files_away_and_follows_no_strangers_link(void **state) {
    if (geteuid() != 0)
        skip();
    assert_true(symlink("r.json", "link.json") == 0 && lchown("link.json", 4321, 4321) == 0);
    assert_int_equal(save(state, "link.json", NULL), -ELOOP);
    assert_int_equal(access("r.json", F_OK), -1);
    setenv("SUDO_UID", "1234", true);
    setenv("SUDO_GID", "567", true);
    assert_int_equal(save(state, "r.json", NULL), 0);
    assert_int_equal(status_of("r.json").st_uid, 1234);
    assert_int_equal(status_of("r.json").st_gid, 567);
}

#define file_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_report_gives_the_same_bytes_in_every_format),
        cmocka_unit_test(a_report_opens_however_it_was_saved_again),
        cmocka_unit_test(damage_is_refused_with_its_cause),
        cmocka_unit_test(a_fault_of_syntax_is_placed_exactly),
        cmocka_unit_test_teardown(a_failed_allocation_is_not_taken_for_damage, restore_malloc),
        cmocka_unit_test(extreme_numbers_upset_no_writer),
        file_test(a_failed_save_leaves_the_old_file),
        file_test(bad_paths_are_found_beforehand),
        file_test(pipes_and_descriptors_are_written_in_place),
        file_test(our_own_link_is_followed_and_the_mode_kept),
        file_test(root_gives_files_away_and_follows_no_strangers_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
