// However a planner came to an input, its plan is that of a new one.
#include "unit.h"

#include <string.h>

#include "arch/scan.h"
#include "fixture.h"
#include "random_code.h"
#include "subject.h"
#include "target/object_pool.h"

enum { FUNCTIONS = 120, CHANGES = 400, SPECS = 96, SITES = 64, PROCESSES = 3, LIBRARIES = 3 };

// Two libraries bind each other's functions, so tail jumps and return sites cross objects.
static const char *const paths[LIBRARIES] = {"./random.so", "./one.so", "./two.so"};

struct world {
    uint64_t seed;
    struct object_pool *pool;
    struct object *objects[LIBRARIES];
    struct address_space *spaces[PROCESSES];
    struct safety_analysis *processes[PROCESSES];
    struct probe_spec *specs[SPECS];
    struct return_site_request sites[SITES];
    struct plan_input input;
    struct planner *planner;
};

static size_t below(struct world *world, size_t limit) {
    return random_below(&world->seed, limit);
}

static void remove_process(struct world *world, size_t i) {
    safety_free(world->processes[i]);
    space_free(world->spaces[i]);
    size_t last = --world->input.process_count;
    world->processes[i] = world->processes[last];
    world->spaces[i] = world->spaces[last];
}

// A lone file's address space, with some other libraries at random addresses.
static void add_process(struct world *world) {
    size_t i = world->input.process_count++, first = below(world, LIBRARIES);
    assert_int_equal(space_of_file(world->pool, paths[first], &world->spaces[i], NULL), 0);
    struct address_space *space = world->spaces[i];
    for (size_t j = 0; j < LIBRARIES; j++)
        if (j != first && below(world, 4))
            assert_true(list_push(
                &space->objects,
                (struct loaded_object){world->objects[j], .bias = (1 + below(world, 999)) << 24}));
    space->process.cet_shadow_stack = !below(world, 12);
    space->process.generated_code = !below(world, 4);
    world->processes[i] = safety_new(world->input.routines, space, (struct kernel_facts){0});
    assert_non_null(world->processes[i]);
}

static struct object *any_object(struct world *world) {
    return world->objects[below(world, 2) ? 0 : below(world, LIBRARIES)];
}

static struct extent any_function(struct world *world, struct object *object) {
    struct extents extents = object_extents(object);
    return extents.items[below(world, extents.count)];
}

static void change_needs(struct world *world, struct probe_spec *spec) {
    bool *flags[] = {&spec->wants_result, &spec->entry_only, &spec->is_part, &spec->is_destructor,
                     &spec->stops_for_loader};
    uint32_t *numbers[] = {&spec->row, &spec->heap_row, &spec->arguments};
    size_t choice = below(world, COUNT_OF(flags) + COUNT_OF(numbers) + 4);
    if (choice < COUNT_OF(flags))
        *flags[choice] ^= true;
    else if (choice - COUNT_OF(flags) < COUNT_OF(numbers))
        *numbers[choice - COUNT_OF(flags)] = (uint32_t)below(world, 64);
    else if (choice - COUNT_OF(flags) == COUNT_OF(numbers))
        spec->no_uretprobe = spec->no_uretprobe ? NULL : "its calls go too deep";
    else
        spec->way = below(world, WAY_NONE + 1), spec->caller_limit = (uint32_t)below(world, 9);
}

static void forget_results(struct probe_spec *spec) {
    size_t inputs = offsetof(struct probe_spec, planned_before);
    memset((char *)spec + inputs, 0, sizeof *spec - inputs);
}

static void add_spec(struct world *world) {
    struct object *object = any_object(world);
    struct probe_spec spec = {{object, any_function(world, object).start},
                              .row = 1 + (uint32_t)below(world, 999),
                              .heap_row = (uint32_t)below(world, 2)};
    size_t *count = &world->input.request_count;
    for (size_t i = 0; i < *count; i++)
        if (memcmp(&world->specs[i]->location, &spec.location, sizeof spec.location) == 0)
            return;
    if (*count == SPECS)
        return;
    world->specs[*count] = malloc(sizeof spec);
    *world->specs[(*count)++] = spec;
}

static void remove_spec(struct world *world, size_t i) {
    free(world->specs[i]);
    world->specs[i] = world->specs[--world->input.request_count];
}

static bool add_site(const struct finding *finding, void *context) {
    struct world *world = context;
    struct return_site_request *site = &world->sites[world->input.return_site_count];
    if (finding->kind == FOUND_CALL)
        site->location.address = finding->source + DIRECT_CALL_BYTES;
    return true;
}

// It is no return address if the function has no call.
static void learn_site(struct world *world) {
    struct object *object = any_object(world);
    struct extent function = any_function(world, object);
    world->sites[world->input.return_site_count] = (struct return_site_request){
        {object, function.end}, {(int64_t)below(world, 999), 1}, 1 + (uint32_t)below(world, 999)};
    assert_true(scan_code(object, function, add_site, world));
    world->input.return_site_count++;
}

static void forget(struct world *world, const struct object *object) {
    struct plan_input *input = &world->input;
    for (size_t i = input->process_count; i-- > 0;)
        if (space_find_object(world->spaces[i], object))
            remove_process(world, i);
    for (size_t i = input->request_count; i-- > 0;)
        if (world->specs[i]->location.object == object)
            remove_spec(world, i);
    for (size_t i = input->return_site_count; i-- > 0;)
        if (world->sites[i].location.object == object)
            world->sites[i] = world->sites[--input->return_site_count];
    planner_forget(world->planner, object);
    routines_forget(input->routines, object);
}

static void change(struct world *world) {
    struct plan_input *input = &world->input;
    size_t spec = below(world, input->request_count + 1), choice = below(world, 24);
    bool has_spec = spec < input->request_count;
    if (choice < 5) {
        for (size_t count = 1 + below(world, 12); count; count--)
            add_spec(world);
    } else if (choice < 6 && has_spec) {
        remove_spec(world, spec);
    } else if (choice < 7 && has_spec) {
        // As a new one at the address of one that was freed.
        forget_results(world->specs[spec]);
    } else if (choice < 11 && has_spec) {
        change_needs(world, world->specs[spec]);
    } else if (choice < 14 && input->return_site_count < SITES) {
        learn_site(world);
    } else if (choice < 19) {
        if (input->process_count == PROCESSES || (input->process_count && below(world, 2)))
            remove_process(world, below(world, input->process_count));
        if (below(world, 4))
            add_process(world);
    } else if (choice == 19) {
        input->returns = below(world, 2) ? EBPROF_RETURNS_AUTO : below(world, 3);
    } else if (choice == 20) {
        input->no_uretprobe = below(world, 3) ? NULL : "other processes trap there too";
    } else if (choice == 21) {
        *(below(world, 2) ? &input->unfiltered : &input->may_meet_cet_shadow_stacks) =
            !below(world, 3);
    } else if (choice == 22 && below(world, 2)) {
        forget(world, world->objects[below(world, LIBRARIES)]);
    }
}

static void assert_same_plan(const struct plan *got, const struct plan *right) {
    assert_int_equal(HASH_COUNT(got->probes), HASH_COUNT(right->probes));
    assert_int_equal(got->uses.count, right->uses.count);
    for (size_t i = 0; i < got->uses.count; i++) {
        const struct probe_use *use = &got->uses.items[i], *other = &right->uses.items[i];
        assert_int_equal(use->row, other->row);
        assert_memory_equal(&use->probe->location, &other->probe->location,
                            sizeof(struct code_location));
        assert_int_equal(use->probe->offset.value, other->probe->offset.value);
        assert_memory_equal(&use->probe->wire, &other->probe->wire, sizeof(struct probe));
    }
    assert_int_equal(got->return_sites.count, right->return_sites.count);
    for (size_t i = 0; i < got->return_sites.count; i++) {
        assert_memory_equal(&got->return_sites.items[i].key, &right->return_sites.items[i].key,
                            sizeof(struct return_site_key));
        assert_int_equal(got->return_sites.items[i].state, right->return_sites.items[i].state);
    }
}

// With new analyses too, since theirs is the work that deadlines cut short.
static void compare_with_new_planner(const struct world *world) {
    struct plan_input input = world->input;
    struct safety_analysis *processes[PROCESSES];
    struct probe_spec copies[SPECS], *specs[SPECS];
    for (size_t i = 0; i < input.process_count; i++)
        processes[i] = safety_new(input.routines, world->spaces[i], (struct kernel_facts){0});
    for (size_t i = 0; i < input.request_count; i++) {
        copies[i] = *world->specs[i];
        forget_results(&copies[i]);
        copies[i].planned_before = true;
        copies[i].avoids_uretprobes = world->specs[i]->avoids_uretprobes;
        specs[i] = &copies[i];
    }
    input.processes = processes;
    input.requests = specs;
    struct planner *planner = subject_plan(&input);
    assert_same_plan(planner_plan(world->planner), planner_plan(planner));
    for (size_t i = 0; i < input.request_count; i++) {
        const struct probe_spec *spec = world->specs[i];
        assert_ptr_equal(spec->skipped, copies[i].skipped);
        assert_string_equal(spec->method, copies[i].method);
        assert_int_equal(spec->has_uretprobe, copies[i].has_uretprobe);
        assert_int_equal(spec->forced, copies[i].forced);
        if (spec->method[0])
            assert_string_equal(spec->reason, copies[i].reason);
    }
    planner_free(planner);
    for (size_t i = 0; i < input.process_count; i++)
        safety_free(processes[i]);
}

// A deadline that has passed allows the least step each time. Returns how many there were.
static size_t plan(struct world *world, bool hurried) {
    size_t steps = 1;
    int status;
    planner_begin(world->planner, &world->input);
    while ((status = planner_run(world->planner, hurried ? 0 : UINT64_MAX)) == 0)
        steps++;
    assert_int_equal(status, 1);
    object_pool_trim(world->pool);
    return steps;
}

static int open_world(void **state) {
    struct world *world = *state = calloc(1, sizeof *world);
    const char *chosen = getenv("SEED");
    world->seed = chosen ? strtoull(chosen, NULL, 0) : 7;
    bool is_tangled[FUNCTIONS];
    random_code_write("random.s", world->seed, FUNCTIONS, is_tangled);
    fixture_shell("gcc -shared -nostdlib random.s -o random.so");
    for (size_t i = 1; i < LIBRARIES; i++)
        fixture_shell("gcc -O2 -fPIC -shared -nostdlib -DMINE=from_%zu -DTHEIRS=from_%zu "
                      "\"$SOURCES/../plan/crossing.c\" -o %s",
                      i, LIBRARIES - i, paths[i]);
    world->pool = object_pool_new((struct ebprof_strings){0}, false);
    for (size_t i = 0; i < LIBRARIES; i++)
        assert_int_equal(object_pool_open(world->pool, paths[i], &world->objects[i], NULL), 0);
    world->input = (struct plan_input){routines_new(), world->processes, .requests = world->specs,
                                       .return_sites = world->sites};
    world->planner = planner_new();
    return 0;
}

static int close_world(void **state) {
    struct world *world = *state;
    for (size_t i = 0; i < LIBRARIES; i++)
        forget(world, world->objects[i]);
    planner_free(world->planner);
    routines_free(world->input.routines);
    object_pool_free(world->pool);
    free(world);
    return 0;
}

static void any_changes_end_in_the_plan_of_the_last_input(void **state) {
    struct world *world = *state;
    size_t with_sites = 0, with_uretprobes = 0;
    for (int i = 0; i < CHANGES; i++) {
        do
            change(world);
        while (!below(world, 4));
        plan(world, below(world, 2));
        compare_with_new_planner(world);
        with_sites += planner_plan(world->planner)->return_sites.count != 0;
        for (size_t j = 0; j < world->input.request_count; j++)
            with_uretprobes += world->specs[j]->has_uretprobe;
    }
    assert_true(with_sites > CHANGES / 2 && with_uretprobes > CHANGES / 4);
}

static void small_changes_take_few_steps(void **state) {
    struct world *world = *state;
    while (world->input.request_count < SPECS)
        add_spec(world);
    add_process(world);
    assert_true(plan(world, true) > SPECS);
    assert_int_equal(plan(world, true), 1);
    learn_site(world);
    assert_int_equal(plan(world, true), 2);

    // A process that gives the same answers leaves the specifications alone.
    safety_free(world->processes[0]);
    world->processes[0] =
        safety_new(world->input.routines, world->spaces[0], (struct kernel_facts){0});
    world->specs[0]->skipped = "untouched";
    plan(world, true);
    assert_string_equal(world->specs[0]->skipped, "untouched");

    struct object *other;
    fixture_shell("cp one.so other.so");
    assert_int_equal(object_pool_open(world->pool, "other.so", &other, NULL), 0);
    planner_forget(world->planner, other);
    assert_int_equal(plan(world, true), 1);
}

// The first function needs an index of all the code, which a large program takes long to make.
static void the_index_is_made_in_steps(void **state) {
    (void)state;
    enum { MEGABYTES = 4 };
    fixture_shell("echo '.globl f, g; .type f, @function; .type g, @function; f: ret; "
                  ".fill %d << 20, 1, 0x90; g: call f; ret' | "
                  "gcc -shared -Wl,-Bsymbolic -nostdlib -x assembler - -o wide.so",
                  MEGABYTES);
    struct object *object = fixture_open("wide.so", NULL);
    struct routines *routines = routines_new();
    struct probe_spec spec = {{object, fixture_address(object, "f")}, .row = 1};
    struct plan_input input = {routines,

                               .requests = &(struct probe_spec *){&spec}, .request_count = 1};
    struct planner *planner = planner_new();
    planner_begin(planner, &input);
    size_t steps = 0;
    while (planner_run(planner, 0) == 0)
        steps += !spec.planned_before;
    assert_true(steps >= (size_t)4 * MEGABYTES);
    const struct callers *callers =
        code_callers_of(routines_index(routines, object), spec.location.address);
    assert_int_equal(callers->references.count, 1);
    assert_int_equal(callers->references.items[0].source, fixture_address(object, "g"));
    planner_free(planner);
    routines_free(routines);
    object_close(object);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(any_changes_end_in_the_plan_of_the_last_input, open_world,
                                        close_world),
        cmocka_unit_test_setup_teardown(small_changes_take_few_steps, open_world, close_world),
        cmocka_unit_test(the_index_is_made_in_steps),
    };
    return cmocka_run_group_tests(tests, fixture_enter, fixture_leave);
}
