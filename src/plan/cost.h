// What a function would cost to probe, going by its own code alone.
#ifndef EBPROF_PLAN_COST_H
#define EBPROF_PLAN_COST_H

#include "binary/object.h"
#include "binary/point.h"
#include "ebprof/inspect.h"
#include "target/address_space.h"

// Quick enough for every function of a large library: it looks only at how the function begins
// and ends. `note` is set to a reason, or to NULL.
enum ebprof_probe_cost function_quick_cost(struct object *object, elf_address address,
                                           const char **note);

enum ebprof_probe_cost point_quick_cost(struct code_location location, enum point_kind kind,
                                        const char **note);

#endif
