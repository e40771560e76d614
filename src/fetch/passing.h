// Where each language's calling convention puts a function's parameters and its result.
#ifndef EBPROF_FETCH_PASSING_H
#define EBPROF_FETCH_PASSING_H

#include "arch/convention.h"

// A location with no pieces is not known.
struct passed {
    struct location parameters[MAX_VARIABLES];
    struct location result;
};

void passed_by_convention(const struct signature *signature, struct passed *passed);

#endif
