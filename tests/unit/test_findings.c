// What a text report leads with, and what it tells only once.
#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "model/profile.h"
#include "written.h"

static struct ebprof_profile *of_process(int pid) {
    struct ebprof_profile *profile = profile_new();
    struct ebprof_target *target = list_push_new(&profile->targets);
    if (!target)
        abort();
    target->pid = pid;
    profile->duration_ns = 10 * NS_PER_SECOND;
    return profile;
}

static void add_frames(struct ebprof_stack *stack, const char *const *names) {
    for (stack->complete = true; *names; names++) {
        struct ebprof_frame *frame = list_push_new(&stack->frames);
        if (!frame || !text_copy(&frame->function, *names))
            abort();
    }
}

static struct ebprof_call *add_slow(struct ebprof_profile *profile, size_t function, uint64_t at_ms,
                                    uint64_t ms, const char *const *callers) {
    struct ebprof_call *call = list_push_new(&profile->slow_calls);
    if (!call)
        abort();
    *call = (struct ebprof_call){.function = function,
                                 .pid = 7,
                                 .tid = 7,
                                 .at_ns = at_ms * NS_PER_MS,
                                 .duration_ns = ms * NS_PER_MS};
    add_frames(&call->stack, callers);
    profile->functions.items[function]->slow_calls++;
    profile->slow_ns = NS_PER_MS;
    return call;
}

static void assert_findings(struct ebprof_profile *profile, const char *const *expected) {
    profile_finish(profile);
    assert_written(profile, EBPROF_FORMAT_FINDINGS, expected);
    char *findings = written(profile, .format = EBPROF_FORMAT_FINDINGS);
    char *text = written(profile, .format = EBPROF_FORMAT_TEXT);
    assert_ptr_equal(strstr(text, findings), strstr(text, "\n\n") + 2);
    free(findings);
    free(text);
}

static void each_answer_leads_to_the_next_question(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *profile = of_process(7);
    sample_function(profile, "idle", 0, 0, &seed);
    assert_findings(profile, WORDS("No probed function was called", "ebprof -p 7 --sample\n"));

    sample_function(profile, "parse", 100, 1000, &seed);
    struct ebprof_row *row = sample_function(profile, "serve", 999, NS_PER_MS, &seed);
    sample_calls(row, 1, 80 * NS_PER_MS, &seed);
    assert_findings(profile, WORDS("Time:   serve has 100% of the timed", "1000 calls",
                                   "Next:   sudo ebprof -p 7 -f serve --why --slow 2ms\n"));

    row->has_causes = profile->has_samples = true;
    row->causes[EBPROF_CAUSE_CPU] = row->total_ns / 4 * 3;
    row->causes[EBPROF_CAUSE_LOCK] = row->total_ns / 4;
    sample_stack_time(profile, "serve", EBPROF_CAUSE_CPU, row->total_ns / 2, "sum serve main");
    profile->slow_ns = NS_PER_SECOND;
    assert_findings(profile, WORDS("75% of its time is cpu, mostly in sum < serve; 25% lock.",
                                   "-p 7 --callees serve --why\n"));

    struct ebprof_call *call = add_slow(profile, 2, 0, 80, WORDS("main"));
    call->has_causes = true;
    call->causes[EBPROF_CAUSE_LOCK] = call->duration_ns;
    sample_wait(call, EBPROF_CAUSE_LOCK, call->duration_ns, "lock serve main", "unlock compact");
    assert_findings(profile, WORDS("A call of serve took 80.0 ms. 100% of that is lock, in lock < "
                                   "serve, until woken by thread 8 (compactor) in unlock < compact",
                                   "-p 7 --sample\n"));
    profile_free(profile);
}

static void parallel_work_takes_its_elapsed_part_of_a_loop(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *profile = of_process(7);
    struct ebprof_row *root = sample_function(profile, "step", 10, 2 * NS_PER_MS, &seed);
    struct ebprof_row *row = sample_function(profile, "work", 40, NS_PER_MS, &seed);
    assert_true(text_copy(&profile->root, "step"));
    root->self_ns = 0;
    row->total_ns = 40 * NS_PER_MS;
    row->overlapped_ns = 30 * NS_PER_MS;
    assert_findings(profile, WORDS("It takes 1.00 ms of each loop."));
    profile_free(profile);
}

static void a_doubt_leads_only_if_it_could_change_the_answer(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *profile = of_process(7);
    struct ebprof_row *row = sample_function(profile, "walk", 10, 40000, &seed);
    row->probe_cost_beneath_ns = 10 * row->total_ns;
    row->probe_cost_error_percent = 50;
    sample_function(profile, "parse", 10, 80000, &seed);
    assert_findings(profile, WORDS("Time:   parse", "1 row with ?", "-f walk --why"));

    sample_function(profile, "serve", 10, 30 * NS_PER_MS, &seed);
    assert_findings(profile, WORDS("Time:   serve", "1 row with ?", "-f serve --why"));
    profile_free(profile);
}

static void idle_threads_are_no_finding(void **state) {
    (void)state;
    struct ebprof_profile *profile = of_process(7);
    profile->has_samples = true;
    sample_stack_time(profile, NULL, EBPROF_CAUSE_IO, 90 * NS_PER_SECOND, "poll listen");
    sample_stack_time(profile, NULL, EBPROF_CAUSE_CPU, 3 * NS_PER_SECOND, "walk main");
    sample_stack_time(profile, NULL, EBPROF_CAUSE_CPU, NS_PER_SECOND, "!copy read main");
    assert_findings(profile, WORDS("40.0% of one CPU was used: 75% of that in walk, 25% in copy. "
                                   "25% was in the kernel.\nNext:"));
    profile_free(profile);
}

static void blocked_threads_are_a_finding(void **state) {
    (void)state;
    struct ebprof_profile *profile = of_process(7);
    profile->has_samples = true;
    sample_stack_time(profile, NULL, EBPROF_CAUSE_LOCK, 90 * NS_PER_SECOND,
                      "pthread_cond_wait pool");
    assert_findings(profile, WORDS("No thread was seen running"));
    char *text = written(profile, .format = EBPROF_FORMAT_FINDINGS);
    assert_int_equal(count_of(text, "\n"), 1);
    free(text);

    sample_stack_time(profile, NULL, EBPROF_CAUSE_LOCK, 2 * NS_PER_SECOND,
                      "!fcntl_setlk load main");
    assert_findings(profile,
                    WORDS("Waits:  Threads were blocked for 2.00 s (lock), in load < main.",
                          "-p 7 -f load --why --slow 10ms\n"));
    profile_free(profile);
}

static void losing_the_cpu_does_not_set_a_stall_apart(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *profile = of_process(7);
    sample_function(profile, "match", 100, NS_PER_MS, &seed);
    for (uint64_t i = 0; i < 4; i++) {
        struct ebprof_call *call = add_slow(profile, 0, 1000 * i, 60, WORDS("main"));
        call->has_causes = true;
        call->causes[i % 2 ? EBPROF_CAUSE_CPU : EBPROF_CAUSE_CPU_QUEUE] = call->duration_ns;
    }
    assert_findings(profile, WORDS("The 4 longest stalls are in match from one stack"));
    profile_free(profile);
}

static void growth_and_doubts_are_findings(void **state) {
    (void)state;
    struct ebprof_profile *profile = sample_profile(1);
    assert_findings(profile, WORDS("Memory: It keeps growing at", "Beware:", "1 row with ~",
                                   "17 heap_blocks", "Read the warnings"));
    profile_free(profile);
}

static void a_name_cannot_break_out_of_the_next_command(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a'; reboot; '", " -f 'a?; reboot; ?' --why\n"},
        {"$(reboot)\n", " -f '$(reboot)?x0a' --why\n"},
        {"@/etc/shadow", " -f '?/etc/shadow' --why\n"},
        {"a,@/etc/shadow", " -f 'a,?/etc/shadow' --why\n"},
        {"db::Map<std::basic_string<char, std::char_traits<char> >, int>::put(int)",
         " -f db::Map::put --why\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t seed = 1;
        struct ebprof_profile *profile = of_process(7);
        sample_function(profile, cases[i][0], 10, 1000, &seed);
        assert_findings(profile, WORDS(cases[i][1]));
        profile_free(profile);
    }
}

static void a_stall_and_a_stack_are_told_once(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *profile = of_process(7);
    sample_function(profile, "serve", 100, NS_PER_MS, &seed);
    sample_function(profile, "flush", 100, NS_PER_MS, &seed);
    for (uint64_t i = 0; i < 8; i++) {
        add_slow(profile, 0, 1000 * i, 60 + i, WORDS("loop", "main"));
        add_slow(profile, 1, 1000 * i + 1, 50 + i, WORDS("serve", "loop", "main"));
    }
    // Another goroutine's call overlaps the last, and is not within it.
    add_slow(profile, 1, 7002, 40, WORDS("timer"));
    assert_findings(profile,
                    WORDS("8 of the 9 longest stalls are in flush from one stack, up to 57.0 ms"));
    char *text = written(profile, .format = EBPROF_FORMAT_TEXT);
    assert_int_equal(count_of(text, "      loop\n"), 1);
    assert_int_equal(count_of(text, "      timer\n"), 1);
    assert_says(text, "within serve, of 67.0 ms");
    assert_says(text, "and 5 more with that stack, down to 50.0 ms");
    free(text);
    profile_free(profile);
}

static void functions_that_were_never_called_take_one_line(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *profile = of_process(7);
    sample_function(profile, "busy", 10, 1000, &seed);
    sample_function(profile, "asked_for", 0, 0, &seed)->named = true;
    for (int i = 0; i < 600; i++)
        sample_function(profile, short_format("idle_%03d", i).text, 0, 0, &seed);
    profile_finish(profile);
    char *text = written(profile, .format = EBPROF_FORMAT_TEXT);
    assert_says(text, "  asked_for\n      ... and 600 that were never called: idle_000, ");
    assert_in_range(count_of(text, "\n"), 0, 15);
    free(text);
    const struct ebprof_write_options whole[] = {{.top = 602}, {.format = EBPROF_FORMAT_CSV}};
    for (size_t i = 0; i < COUNT_OF(whole); i++) {
        text = sample_written(profile, whole[i], NULL);
        assert_int_equal(count_of(text, "idle_"), 600);
        free(text);
    }
    profile_free(profile);
}

static void only_text_shortens_names(void **state) {
    (void)state;
    static const char name[] =
        "Map<std::basic_string<char, std::char_traits<char> >, int>::put(int)";
    uint64_t seed = 1;
    struct ebprof_profile *profile = of_process(7);
    sample_function(profile, name, 10, 1000, &seed);
    profile_finish(profile);
    const struct ebprof_write_options options[] = {
        {0}, {.full_names = true}, {.format = EBPROF_FORMAT_JSON}, {.format = EBPROF_FORMAT_CSV}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        char *text = sample_written(profile, options[i], NULL);
        assert_says(text, i ? name : "  Map<..>::put(int)\n");
        assert_null(strstr(text, i ? "<..>" : name));
        free(text);
    }
    profile_free(profile);
}

static void a_row_whose_long_calls_hold_its_time_is_not_too_short(void **state) {
    (void)state;
    uint64_t seed = 1;
    struct ebprof_profile *profile = of_process(7);
    struct ebprof_row *row = sample_function(profile, "poll", 100, 10, &seed);
    sample_calls(row, 9, NS_PER_SECOND, &seed);
    row->resolution_ns = 60;
    profile_finish(profile);
    char *text = written(profile, .format = EBPROF_FORMAT_TEXT);
    assert_says(text, "<60 ns");
    assert_null(strstr(text, "too short"));
    free(text);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_answer_leads_to_the_next_question),
        cmocka_unit_test(parallel_work_takes_its_elapsed_part_of_a_loop),
        cmocka_unit_test(a_doubt_leads_only_if_it_could_change_the_answer),
        cmocka_unit_test(idle_threads_are_no_finding),
        cmocka_unit_test(blocked_threads_are_a_finding),
        cmocka_unit_test(losing_the_cpu_does_not_set_a_stall_apart),
        cmocka_unit_test(growth_and_doubts_are_findings),
        cmocka_unit_test(a_name_cannot_break_out_of_the_next_command),
        cmocka_unit_test(a_stall_and_a_stack_are_told_once),
        cmocka_unit_test(functions_that_were_never_called_take_one_line),
        cmocka_unit_test(only_text_shortens_names),
        cmocka_unit_test(a_row_whose_long_calls_hold_its_time_is_not_too_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
