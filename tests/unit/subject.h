// A file as the planner sees it, with its safety analysis.
#ifndef EBPROF_TESTS_SUBJECT_H
#define EBPROF_TESTS_SUBJECT_H

#include "plan/planner.h"

struct subject {
    struct object_pool *pool;
    struct address_space *space;
    struct object *object;
    struct routines *routines;
    struct safety_analysis *analysis;
};

// Fails the test unless it succeeds.
struct subject subject_open(const char *path);
void subject_close(struct subject *subject);

// A new planner that has finished with this input.
struct planner *subject_plan(const struct plan_input *input);

#endif
