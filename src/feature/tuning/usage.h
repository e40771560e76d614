// What each row's probes have cost lately. Pure arithmetic.
#ifndef EBPROF_FEATURE_TUNING_USAGE_H
#define EBPROF_FEATURE_TUNING_USAGE_H

#include "plan/planner.h"

// A probe is overhit when it has more hits than this for each call that it serves.
enum { MOST_HITS_PER_CALL = 10 };

struct row_usage {
    uint64_t calls;   // The input.
    double return_ns; // Of the probes that serve only returns, in full though others share them.
    double own_return_ns;   // The same, with each shared out by calls.
    double overhit_ns;      // Of the probes that are overhit.
    double overhit_loop_ns; // The part of that which any way of seeing returns would have.
};

struct probe_usage {
    uint64_t hits;
    uint32_t hit_ns;
};
typedef struct probe_usage probe_usage_fn(const struct planned_probe *probe, void *context);

// Fills in `rows`, which has an item for each row of the plan. False when out of memory.
bool usage_measure(const struct plan *plan, probe_usage_fn *usage_of, void *context,
                   struct row_usage *rows);

#endif
