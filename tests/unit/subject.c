#include "subject.h"

#include "unit.h"

struct subject subject_open(const char *path) {
    struct subject subject = {.pool = object_pool_new((struct ebprof_strings){0}, false),
                              .routines = routines_new()};
    assert_int_equal(space_of_file(subject.pool, path, &subject.space, NULL), 0);
    subject.object = subject.space->objects.items[0].object;
    subject.analysis = safety_new(subject.routines, subject.space, (struct kernel_facts){0});
    assert_non_null(subject.analysis);
    return subject;
}

void subject_close(struct subject *subject) {
    safety_free(subject->analysis);
    routines_free(subject->routines);
    space_free(subject->space);
    object_pool_free(subject->pool);
}

struct planner *subject_plan(const struct plan_input *input) {
    struct planner *planner = planner_new();
    assert_non_null(planner);
    planner_begin(planner, input);
    assert_int_equal(planner_run(planner, UINT64_MAX), 1);
    return planner;
}
