// Plans the probes that see a function return when its entry is not hooked.
#ifndef EBPROF_PLAN_EXITS_H
#define EBPROF_PLAN_EXITS_H

#include "plan/planning.h"

// Probes the function's own exits and tail jumps, and what those jumps lead to. `watch` then sums
// up all of these; clear it with watch_clear(). Returns whether a tail jump may lead back to it.
bool exits_plan(struct planning *planning, const struct probe_spec *request,
                const struct body *body, int32_t entry_step, struct watch *watch);

void watch_clear(struct watch *watch);

#endif
