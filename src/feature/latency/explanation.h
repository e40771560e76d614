// A slow call's own causes, its longest waits, and who ended them.
#ifndef EBPROF_FEATURE_LATENCY_EXPLANATION_H
#define EBPROF_FEATURE_LATENCY_EXPLANATION_H

#include "bpf/wire/core.h"
#include "stacks/stacks.h"

// Adds nothing if causes were off. False when out of memory.
bool explain_slow_call(struct stacks *stacks, const struct slow_event *slow,
                       struct ebprof_call *call);

#endif
