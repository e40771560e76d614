// What a function would cost to probe, going by its own code alone.
#ifndef EBPROF_PLAN_COST_H
#define EBPROF_PLAN_COST_H

#include "binary/object.h"
#include "ebprof/inspect.h"

// Quick enough for every function of a large library: it looks only at how the function begins
// and ends. `note` is set to a reason, or to NULL.
enum ebprof_probe_cost function_quick_cost(struct object *object, elf_address address,
                                           const char **note);

#endif
