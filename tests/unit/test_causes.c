// Causes, samples and waits: how they combine, and what each output says of them.
#include <string.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "format/reader.h"
#include "model/causes.h"
#include "model/profile.h"
#include "sample_profile.h"
#include "unit.h"
#include "written.h"

// 200 calls of 2 ms on the CPU. The first `slow` also wait 30 ms for a lock.
static struct ebprof_profile *requests(uint64_t slow) {
    uint64_t seed = 1;
    struct ebprof_profile *profile = profile_new();
    struct ebprof_row *row = sample_function(profile, "request", 200 - slow, 1780000, &seed);
    sample_calls(row, slow, 28500000, &seed);
    row->has_causes = profile->has_samples = true;
    row->slow_calls = slow;
    row->causes[EBPROF_CAUSE_CPU] = 400 * NS_PER_MS;
    row->causes[EBPROF_CAUSE_LOCK] = slow * 30 * NS_PER_MS;
    profile->slow_ns = 10 * NS_PER_MS;
    profile->duration_ns = NS_PER_SECOND;
    sample_stack_time(profile, "request", EBPROF_CAUSE_CPU, 300 * NS_PER_MS, "sum request main");
    sample_stack_time(profile, "request", EBPROF_CAUSE_CPU, 100 * NS_PER_MS, "request main");
    sample_stack_time(profile, NULL, EBPROF_CAUSE_IO, 900 * NS_PER_MS, "poll listen");
    for (uint64_t i = 0; i < slow; i++) {
        const char *frames = "!schedule !futex_wait lock commit request main";
        struct ebprof_call *call = list_push_new(&profile->slow_calls);
        if (!call)
            abort();
        *call = (struct ebprof_call){
            .pid = 7, .tid = 7, .at_ns = i, .duration_ns = 32 * NS_PER_MS, .has_causes = true};
        call->causes[EBPROF_CAUSE_CPU] = 2 * NS_PER_MS;
        call->causes[EBPROF_CAUSE_LOCK] = 30 * NS_PER_MS;
        sample_wait(call, EBPROF_CAUSE_LOCK, 30 * NS_PER_MS, frames, "unlock compact");
        sample_stack_time(profile, "request", EBPROF_CAUSE_LOCK, 30 * NS_PER_MS, frames);
    }
    profile_finish(profile);
    return profile;
}

static void text_goes_from_causes_to_stacks_to_wakers(void **state) {
    (void)state;
    struct ebprof_profile *profile = requests(10);
    assert_written(profile, EBPROF_FORMAT_TEXT,
                   WORDS("Time by cause:", "57.1%  42.9%  request",
                         "Inside request:", "400 ms  57.1%  cpu", "300 ms  42.9%    sum  app.c:10",
                         "300 ms  42.9%  lock", "300 ms  42.9%    [kernel] futex_wait\n",
                         "commit  app.c:40", "Slow calls: 10",
                         "10 slow calls averaged 32.0 ms, against 2.00 ms for the other 190",
                         "100% lock: 30.0 ms against 0 ns",
                         "100% of their lock time is in lock < commit < request",
                         "thread 8 (compactor) in unlock < compact", "lock 30.0 ms, cpu 2.00 ms",
                         "waited 30.0 ms (lock) in:", "woken by thread 8 (compactor)",
                         "compact  app.c:20", "Waits outside any probed call", "poll"));
    profile_free(profile);
}

static void samples_alone_lead_with_the_cpu_and_end_with_waits(void **state) {
    (void)state;
    struct ebprof_profile *profile = profile_new(), *interval;
    profile->has_samples = true;
    profile->duration_ns = NS_PER_SECOND;
    sample_stack_time(profile, NULL, EBPROF_CAUSE_IO, 9 * NS_PER_SECOND, "poll listen");
    sample_stack_time(profile, NULL, EBPROF_CAUSE_CPU, 300 * NS_PER_MS, "walk walk main");
    sample_stack_time(profile, NULL, EBPROF_CAUSE_CPU, 100 * NS_PER_MS, "visit walk main");
    profile_finish(profile);
    const char *const *expected = WORDS("CPU time: 400 ms, or 40.0% of one CPU",
                                        "300 ms  75.0%  400 ms  100.0%  walk", "Waits", "poll");
    assert_written(profile, EBPROF_FORMAT_TEXT, expected);
    assert_int_equal(ebprof_profile_interval(NULL, profile, &interval, NULL), 0);
    assert_written(interval, EBPROF_FORMAT_TEXT, expected);
    profile_free(interval);
    profile_free(profile);
}

static void python_files_of_one_name_keep_their_own_functions(void **state) {
    (void)state;
    struct ebprof_profile *profile = profile_new();
    profile->has_samples = true;
    profile->duration_ns = NS_PER_SECOND;
    const char *const paths[] = {"/shop/views.py", "/blog/views.py"};
    for (size_t i = 0; i < 2; i++) {
        sample_stack_time(profile, NULL, EBPROF_CAUSE_CPU, (i ? 100 : 300) * NS_PER_MS, "get");
        struct ebprof_frame *frame = profile->samples.items[i]->stack.frames.items[0];
        free(frame->file);
        free(frame->object);
        frame->file = strdup(paths[i]);
        frame->object = strdup(paths[i]);
    }
    profile_finish(profile);
    assert_written(profile, EBPROF_FORMAT_TEXT,
                   WORDS("300 ms  75.0%  get [views.py]", "100 ms  25.0%  get [views.py]"));
    profile_free(profile);
}

static void the_frames_that_start_a_program_are_left_out(void **state) {
    (void)state;
    struct ebprof_profile *profile = profile_new();
    profile->has_samples = true;
    sample_stack_time(profile, NULL, EBPROF_CAUSE_CPU, NS_PER_MS, "walk main _start");
    char *text = sample_written(profile, (struct ebprof_write_options){0}, NULL);
    assert_says(text, "main");
    assert_null(strstr(text, "_start"));
    free(text);
    profile_free(profile);
}

static void a_summary_has_a_line_for_each_of_a_few_stacks(void **state) {
    (void)state;
    struct ebprof_profile *profile = requests(0), *interval;
    sample_stack_time(profile, "request", EBPROF_CAUSE_CPU, 100 * NS_PER_MS, "!fault sum request");
    for (int i = 0; i < 9; i++)
        sample_stack_time(profile, "request", EBPROF_CAUSE_DISK, (20 - i) * NS_PER_MS,
                          short_format("read_%d request", i).text);
    assert_int_equal(ebprof_profile_interval(NULL, profile, &interval, NULL), 0);
    char *text = sample_written(interval, (struct ebprof_write_options){.top = 20}, NULL);
    assert_says(text, "400 ms  62.1%    cpu  sum < request\n");
    assert_says(text, "read_2 < request");
    assert_null(strstr(text, "read_3"));
    free(text);
    profile_free(interval);
    profile_free(profile);
}

static void every_data_format_carries_them(void **state) {
    (void)state;
    struct ebprof_profile *profile = requests(1);
    assert_written(profile, EBPROF_FORMAT_FOLDED,
                   WORDS("[waits outside calls];[io];listen;poll 900000000\n",
                         "[cpu];main;request;sum 300000000\n", "lock;futex_wait_[k];"));
    assert_written(profile, EBPROF_FORMAT_PROMETHEUS,
                   WORDS("ebprof_sampled_seconds_total{cause=\"io\"} 0.9",
                         "ebprof_function_cause_seconds_total{function=\"request\","
                         "object=\"model\",cause=\"lock\"} 0.03"));
    assert_written(profile, EBPROF_FORMAT_CSV,
                   WORDS(",lost,uncertainty_ns,sampled_ns,cpu_ns,cpu_queue_ns,lock_ns,",
                         ",400000000,0,30000000,", ",sample,request,", "\"sum < request < main\""));
    assert_written(profile, EBPROF_FORMAT_TRACE,
                   WORDS("\"lock\":30000000", "\"stack\":[\"unlock\",\"compact\"]",
                         "\"name\":\"request\",\"ts\":0.000,\"dur\":400000.000",
                         "\"name\":\"sum\",\"ts\":0.000,\"dur\":300000.000"));
    profile_free(profile);
}

static uint64_t sampled(const struct ebprof_profile *profile, enum ebprof_cause cause) {
    uint64_t causes[EBPROF_CAUSES];
    profile_sampled_causes(profile, causes);
    return causes[cause];
}

static void they_are_added_and_subtracted(void **state) {
    (void)state;
    struct ebprof_profile *few = requests(2), *many = requests(5), *sum, *interval;
    const struct ebprof_profile *both[] = {few, many};
    assert_int_equal(ebprof_profile_merge(both, 2, &sum, NULL), 0);
    assert_true(sum->has_samples && sum->functions.items[0]->has_causes);
    assert_int_equal(sum->functions.items[0]->causes[EBPROF_CAUSE_LOCK], 210 * NS_PER_MS);
    assert_int_equal(sampled(sum, EBPROF_CAUSE_LOCK), 210 * NS_PER_MS);
    assert_int_equal(sum->samples.count, 4);
    assert_int_equal(sum->slow_calls.items[6]->waits.items[0]->waker->tid, 8);
    assert_int_equal(ebprof_profile_interval(few, many, &interval, NULL), 0);
    assert_int_equal(interval->functions.items[0]->causes[EBPROF_CAUSE_LOCK], 90 * NS_PER_MS);
    assert_int_equal(interval->samples.count, 1);
    assert_int_equal(sampled(interval, EBPROF_CAUSE_LOCK), 90 * NS_PER_MS);
    profile_free(few);
    profile_free(many);
    profile_free(sum);
    profile_free(interval);
}

static void a_diff_names_the_cause_that_grew(void **state) {
    (void)state;
    static const char *const expected[] = {
        [EBPROF_FORMAT_TEXT] = "lock grew most: from 0 ns to 1.50 ms in the mean call",
        [EBPROF_FORMAT_JSON] = "\"cause\":\"lock\",\"old_cause_ns\":0,\"new_cause_ns\":1500000",
        [EBPROF_FORMAT_CSV] = ",lock,0,1500000\r\n",
    };
    struct ebprof_profile *before = requests(0), *after = requests(10);
    for (enum ebprof_format format = 0; format < COUNT_OF(expected); format++) {
        struct ebprof_diff_options options = {.size = sizeof options, .format = format};
        char *text = NULL;
        size_t size;
        FILE *stream = open_memstream(&text, &size);
        assert_int_equal(ebprof_profile_diff(before, after, &options, stream, NULL), 0);
        fclose(stream);
        assert_says(text, expected[format]);
        free(text);
    }
    profile_free(before);
    profile_free(after);
}

static void the_reader_checks_them(void **state) {
    (void)state;
    static const char *const samples[][2] = {
        {"{\"cause\": \"of a later release\", \"ns\": 5}", ""},
        {"{\"cause\": 2, \"ns\": 5}", "samples[0].cause is not a string"},
        {"{\"ns\": 5}", "samples[0].cause is missing"},
        {"{\"cause\": \"io\", \"ns\": -5}", "samples[0].ns is not a whole number"},
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        char *text = text_format("{\"format\": \"ebprof-report\", \"version\": 1, \"lost\": {}, "
                                 "\"duration_ns\": 1, \"functions\": [], \"samples\": [%s]}",
                                 samples[i][0]);
        struct ebprof_profile *profile = NULL;
        struct ebprof_error error = {0};
        int status = report_parse(text, strlen(text), "r.json", &profile, &error);
        assert_int_equal(status<0, i> 0);
        assert_says(error.message, samples[i][1]);
        if (profile)
            assert_int_equal(sampled(profile, EBPROF_CAUSE_OTHER), 5);
        profile_free(profile);
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_goes_from_causes_to_stacks_to_wakers),
        cmocka_unit_test(samples_alone_lead_with_the_cpu_and_end_with_waits),
        cmocka_unit_test(python_files_of_one_name_keep_their_own_functions),
        cmocka_unit_test(the_frames_that_start_a_program_are_left_out),
        cmocka_unit_test(a_summary_has_a_line_for_each_of_a_few_stacks),
        cmocka_unit_test(every_data_format_carries_them),
        cmocka_unit_test(they_are_added_and_subtracted),
        cmocka_unit_test(a_diff_names_the_cause_that_grew),
        cmocka_unit_test(the_reader_checks_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
