// The static tracepoints (USDT probes) that an object's notes describe.
#ifndef EBPROF_BINARY_USDT_H
#define EBPROF_BINARY_USDT_H

#include "binary/object.h"

// It reads the notes afresh.
bool object_has_usdt_named(struct object *object, const char *name);

#endif
