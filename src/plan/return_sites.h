// Landings: probes just after a call, which see it return whatever it jumped to meanwhile.
#ifndef EBPROF_PLAN_RETURN_SITES_H
#define EBPROF_PLAN_RETURN_SITES_H

#include "plan/planning.h"

// Whether only direct calls in its own object can reach a function, and not too many.
bool callers_are_all_known(struct planning *planning, struct place place);

// Probes after the direct calls to a function, for the sake of these tail jumps.
void landings_plan_for_callers(struct planning *planning, const struct plan_request *request,
                               const struct planned_sites *blind_tails);

void landings_plan_requested(struct planning *planning);

#endif
