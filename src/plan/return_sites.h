// Landings: probes just after a call, which see it return whatever it jumped to meanwhile.
#ifndef EBPROF_PLAN_RETURN_SITES_H
#define EBPROF_PLAN_RETURN_SITES_H

#include "plan/planning.h"

// Whether only direct calls in its own object can reach a function, and not too many.
bool callers_are_all_known(struct planning *planning, struct code_location location);

// Probes after the direct calls to a function, for the sake of these tail jumps.
void return_sites_plan_for_callers(struct planning *planning, const struct probe_spec *request,
                                   const struct planned_probes *blind_tails);

void return_sites_plan_requested(struct planning *planning);

#endif
