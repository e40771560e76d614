// A file as the planner sees it, with a judge.
#ifndef EBPROF_TESTS_SUBJECT_H
#define EBPROF_TESTS_SUBJECT_H

#include "analysis/uretprobe_safety.h"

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

#endif
