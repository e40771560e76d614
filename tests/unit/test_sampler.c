// The sampler's program, on this thread. It needs privilege.
#include "unit.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "kernel/control.h"
#include "kernel/sampler.h"
#include "stacks/stacks.h"

enum { AMPLE_ROOM = 1 << 10, SPIN_SAMPLES = 200 };

static struct programs *programs;
static struct stacks *stacks;
static struct object_pool *pool;
static struct address_space *space;
static struct sampler sampler;

static void start(uint64_t room) {
    struct features features;
    if (features_try_kernel(&features).code)
        skip();
    assert_int_equal(programs_new(&features, &programs, NULL), 0);
    programs_settings(programs)->sampled_stacks = room;
    stack_maps_configure(programs, 0);
    assert_int_equal(programs_load(programs, &(struct program_sizes){2, 2, 0, false}, NULL), 0);
    stacks = stacks_new(programs);
    pool = object_pool_new((struct ebprof_strings){0}, false);
    assert_int_equal(space_read(pool, getpid(), &space, NULL), 0);
    assert_int_equal(control_put_process(programs, getpid(), false), 0);
    assert_int_equal(sampler_open(&sampler, programs, &(int){gettid()}, 1, NULL), 0);
}

static int stop(void **state) {
    (void)state;
    sampler_close(&sampler);
    stacks_free(stacks);
    space_free(space);
    object_pool_free(pool);
    programs_free(programs);
    return 0;
}

// Nearly all of its time is in the kernel.
__attribute__((noinline)) static void read_zeros(void) {
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    clock_t end = clock() + (clock_t)SPIN_SAMPLES * SAMPLER_PERIOD_NS / 1000;
    sampler_switch(programs, true);
    while (clock() < end)
        assert_true(read(zeros, buffer, sizeof buffer) > 0);
    sampler_switch(programs, false);
    assert_int_equal(close(zeros), 0);
}

struct tally {
    uint64_t samples, without_stack, whole_through_reader, chunks;
};

static bool add_sample(const void *key, const void *value, void *context) {
    struct tally *tally = context;
    uint64_t id = ((const struct sample_key *)key)->stack, count = *(const uint64_t *)value;
    struct code_location reader = space_locate(space, (struct run_address){(uintptr_t)read_zeros});
    const struct stack *stack = stacks_read(stacks, id);
    tally->samples += count;
    tally->without_stack += id ? 0 : count;
    for (size_t i = 0; stack->complete && i < stack->depth; i++) {
        struct code_location at = stack->frames[i].location;
        const struct extent *extent = at.object ? object_extent_at(at.object, at.address) : NULL;
        if (extent && at.object == reader.object && extent->start == reader.address)
            tally->whole_through_reader += count;
    }
    return true;
}

static bool add_chunk(const void *key, const void *value, void *context) {
    (void)key, (void)value;
    return ++((struct tally *)context)->chunks;
}

static struct tally take_tally(void) {
    struct tally tally = {0};
    assert_int_equal(programs_each(programs, MAP_SAMPLES, add_sample, &tally), 0);
    assert_int_equal(stack_map_each(programs, STACK_MAP_CHUNKS, add_chunk, &tally), 0);
    return tally;
}

static void time_in_the_kernel_has_its_user_stack(void **state) {
    (void)state;
    start(AMPLE_ROOM);
    assert_true(stacks_add_process(stacks, space));
    read_zeros();
    struct tally tally = take_tally();
    assert_true(tally.whole_through_reader > tally.samples * 9 / 10);
    stack_maps_empty(programs);
    assert_int_equal(take_tally().chunks, 0);
}

static void a_process_without_rules_is_counted_but_not_walked(void **state) {
    (void)state;
    start(AMPLE_ROOM);
    read_zeros();
    struct tally tally = take_tally();
    assert_true(tally.samples > 0);
    assert_int_equal(tally.without_stack, tally.samples);
    assert_int_equal(tally.chunks, 0);
}

static void a_process_that_is_no_target_is_not_counted(void **state) {
    (void)state;
    start(AMPLE_ROOM);
    control_remove_process(programs, getpid());
    read_zeros();
    assert_int_equal(take_tally().samples + sampler_losses(programs), 0);
}

static void beyond_their_room_all_samples_are_counted_as_lost(void **state) {
    (void)state;
    start(1);
    assert_true(stacks_add_process(stacks, space));
    read_zeros();
    struct tally tally = take_tally();
    assert_int_equal(tally.samples, 1);
    assert_int_equal(tally.chunks, 1);
    assert_true(sampler_losses(programs) > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(time_in_the_kernel_has_its_user_stack, stop),
        cmocka_unit_test_teardown(a_process_without_rules_is_counted_but_not_walked, stop),
        cmocka_unit_test_teardown(a_process_that_is_no_target_is_not_counted, stop),
        cmocka_unit_test_teardown(beyond_their_room_all_samples_are_counted_as_lost, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
