// The reconciler against a fake kernel, with the functions of a library that this test loads.
#include "unit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "fake_backend.h"
#include "fixture.h"
#include "kernel/link.h"
#include "model/profile.h"
#include "session/reconciler.h"

enum { FUNCTIONS = 24, STEPS = 14, SEEDS = 4 };

static const struct features kernels[] = {
    {0}, {.multi_links = true}, {.multi_links = true, .session_probes = true}};
static void *library;

struct bench {
    struct request request;
    struct listeners *listeners;
    struct targets *targets;
    struct run_clock *clock;
    struct journal *journal;
    struct catalog *catalog;
    struct reconciler *reconciler;
    struct target *target;
    struct fake_backend fake;
    uint32_t rows[FUNCTIONS]; // NO_ROW until it has been added.
};

static int set_up(void **state) {
    if (fixture_enter(state))
        return -1;
    FILE *source = fopen("work.c", "we");
    for (int i = 0; i < FUNCTIONS; i++)
        fprintf(source, "int work%d(volatile int *v) { while (*v > %d) --*v; return *v; }\n", i, i);
    fclose(source);
    fixture_shell("gcc -O0 -fPIC -shared work.c -o work.so");
    return !(library = dlopen("./work.so", RTLD_NOW));
}

static void read_target(struct bench *bench) {
    bench->target->half_read = true; // So that its code passes for new.
    assert_int_equal(targets_read(bench->targets, bench->target, NULL), 1);
    struct kernel_facts facts = {bench->fake.backend.features.session_probes, false};
    assert_true(targets_analyse(bench->targets, bench->target, facts));
}

static void open_bench(struct bench *bench, struct features kernel, uint32_t capacity) {
    static const char *const pattern = "work*";
    int pid = getpid();
    *bench = (struct bench){0};
    struct ebprof_options options = {.size = sizeof options,
                                     .pids = &pid,
                                     .pid_count = 1,
                                     .functions = {&pattern, 1},
                                     .returns = EBPROF_RETURNS_AUTO};
    assert_int_equal(request_read(&options, &bench->request, NULL), 0);
    bench->listeners = listeners_new();
    bench->targets = targets_new(&options);
    bench->clock = run_clock_new(bench->targets);
    bench->journal = journal_new(bench->listeners, bench->clock);
    bench->catalog = catalog_new(&bench->request, bench->journal);
    bench->reconciler =
        reconciler_new(&bench->request, bench->catalog, bench->targets, bench->journal);
    fake_backend_open(&bench->fake, kernel, capacity);
    assert_true(reconciler_connect(bench->reconciler, &bench->fake.backend));
    bench->target = targets_add(bench->targets, pid);
    read_target(bench);
}

static void close_bench(struct bench *bench) {
    reconciler_stop(bench->reconciler);
    assert_int_equal(bench->fake.uprobes.count, 0);
    list_free(&bench->fake.uprobes);
    reconciler_free(bench->reconciler);
    catalog_free(bench->catalog);
    journal_free(bench->journal);
    free(bench->clock);
    targets_free(bench->targets);
    listeners_free(bench->listeners);
    request_clear(&bench->request);
}

static uint32_t add(struct bench *bench, unsigned function) {
    char name[16];
    snprintf(name, sizeof name, "work%u", function);
    struct run_address address = {(uintptr_t)dlsym(library, name)};
    struct want want = {.location = space_locate(bench->target->space, address),
                        .name = name,
                        .timed = true,
                        // Only allocators get uretprobes.
                        .heap_role = function >= 6 && function % 2};
    int row = catalog_add(bench->catalog, &want, NULL);
    assert_true(row > 0);
    return bench->rows[function] = (uint32_t)row;
}

static uint64_t lost(const struct bench *bench, const char *reason) {
    struct ebprof_profile losses = {0};
    assert_true(journal_add_losses(bench->journal, &losses));
    uint64_t count = profile_lost(&losses, reason);
    profile_clear_losses(&losses);
    return count;
}

static void change(struct bench *bench, uint64_t *seed) {
    unsigned function = (unsigned)random_below(seed, 6), kind = (unsigned)random_below(seed, 8);
    uint32_t row = bench->rows[function];
    if (row == NO_ROW || kind == 0) {
        add(bench, function);
        add(bench, function + 6);
    } else if (kind == 1) {
        catalog_remove(bench->catalog, row);
    } else if (kind < 4) {
        catalog_suspend(bench->catalog, row, !catalog_row(bench->catalog, row)->suspended);
    } else {
        // One function loses its uretprobe, and another moves.
        if (kind > 5)
            read_target(bench);
        catalog_forbid_uretprobes(bench->catalog, bench->rows[function + 6], "the test says so");
        catalog_set_way(bench->catalog, row, kind % 2 ? WAY_SURE_SITES : WAY_EXITS, 8);
    }
}

static void run_in_slices(struct bench *bench) {
    while (!reconciler_run(bench->reconciler, 0))
        continue;
}

// Returns how many attaches it took. With no failure, it notes how the kernel is after each step.
static int play(struct features kernel, uint64_t seed, int failing_attach, uint64_t *digests) {
    struct bench bench;
    open_bench(&bench, kernel, FAKE_PROBES);
    bench.fake.failing_attach = failing_attach;
    bench.fake.failure = -EMFILE;
    for (int step = 0; step < STEPS; step++) {
        int before = bench.fake.attaches;
        change(&bench, &seed);
        run_in_slices(&bench);
        bool failed = before < failing_attach && failing_attach <= bench.fake.attaches;
        assert_int_equal(lost(&bench, "probes_missing") > 0,
                         failing_attach && failing_attach <= bench.fake.attaches);
        if (failed)
            assert_int_equal(reconciler_settle(bench.reconciler, NULL), 0);
        assert_false(reconciler_has_failed(bench.reconciler));
        if (failing_attach)
            assert_int_equal(fake_backend_digest(&bench.fake), digests[step]);
        else
            digests[step] = fake_backend_digest(&bench.fake);
    }
    close_bench(&bench);
    return bench.fake.attaches;
}

static void each_failed_attach_is_a_loss_and_is_made_good(void **state) {
    (void)state;
    for (size_t kernel = 0; kernel < COUNT_OF(kernels); kernel++) {
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            uint64_t digests[STEPS];
            int attaches = play(kernels[kernel], seed, 0, digests);
            assert_true(attaches > STEPS / 2);
            for (int failing = 1; failing <= attaches; failing++)
                play(kernels[kernel], seed, failing, digests);
        }
    }
}

static void a_failed_change_leaves_all_as_it_was(void **state) {
    (void)state;
    for (int failing = 1; failing <= 4; failing++) {
        struct bench bench;
        open_bench(&bench, kernels[0], FAKE_PROBES);
        uint32_t row = add(&bench, 0);
        assert_int_equal(reconciler_settle(bench.reconciler, NULL), 0);
        uint64_t digest = fake_backend_digest(&bench.fake);
        add(&bench, 1);
        add(&bench, 2);
        bench.fake.failing_attach = bench.fake.attaches + failing;
        bench.fake.failure = -ENOMEM;
        assert_int_equal(reconciler_settle(bench.reconciler, NULL), -ENOMEM);
        assert_int_equal(fake_backend_digest(&bench.fake), digest);
        assert_true(bench.fake.enabled[row]);
        close_bench(&bench);
    }
}

static void a_refused_instruction_costs_only_its_function(void **state) {
    (void)state;
    struct bench bench;
    open_bench(&bench, kernels[0], FAKE_PROBES);
    uint32_t first = add(&bench, 0), second = add(&bench, 1);
    bench.fake.failing_attach = 1;
    bench.fake.failure = -ERROR_REFUSED_INSTRUCTION;
    run_in_slices(&bench);
    assert_int_equal(bench.fake.enabled[first] + bench.fake.enabled[second], 1);
    assert_int_equal(lost(&bench, "functions_skipped"), 1);
    close_bench(&bench);
}

static void ids_are_reused(void **state) {
    (void)state;
    struct bench bench;
    open_bench(&bench, kernels[2], RESERVED_PROBES + 6);
    for (unsigned function = 0; function < FUNCTIONS; function += 2) {
        uint32_t row = add(&bench, function);
        assert_int_equal(reconciler_settle(bench.reconciler, NULL), 0);
        assert_true(bench.fake.enabled[row]);
        catalog_remove(bench.catalog, row);
    }
    close_bench(&bench);
}

static void a_new_function_leaves_the_other_links_alone(void **state) {
    (void)state;
    struct bench bench;
    open_bench(&bench, kernels[2], FAKE_PROBES);
    for (unsigned function = 2; function < FUNCTIONS; function += 2)
        add(&bench, function);
    run_in_slices(&bench);
    int first_link = bench.fake.uprobes.items[0].link, attaches = bench.fake.attaches;
    size_t uprobes = bench.fake.uprobes.count;
    add(&bench, 0);
    run_in_slices(&bench);
    assert_int_equal(bench.fake.uprobes.items[0].link, first_link);
    assert_int_equal(bench.fake.attaches, attaches + 2); // Its entry, and its exit.
    assert_int_equal(bench.fake.uprobes.count, uprobes / (FUNCTIONS / 2 - 1) * (FUNCTIONS / 2));
    close_bench(&bench);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failed_attach_is_a_loss_and_is_made_good),
        cmocka_unit_test(a_failed_change_leaves_all_as_it_was),
        cmocka_unit_test(a_refused_instruction_costs_only_its_function),
        cmocka_unit_test(ids_are_reused),
        cmocka_unit_test(a_new_function_leaves_the_other_links_alone),
    };
    return cmocka_run_group_tests(tests, set_up, fixture_leave);
}
