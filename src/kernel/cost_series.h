// Repeated measurements of one probe's cost, which moves with the CPU's clock and its neighbours.
#ifndef EBPROF_KERNEL_COST_SERIES_H
#define EBPROF_KERNEL_COST_SERIES_H

#include <stddef.h>
#include <stdint.h>

enum { COST_SERIES_RECENT = 8 };

// Starts as zeros.
struct cost_series {
    uint32_t recent_ns[COST_SERIES_RECENT];
    size_t count;
    double spread_sum_ns;
};

void cost_series_add(struct cost_series *series, uint32_t cost_ns);

// The mean of the recent ones that are near the lowest, since a disturbance only adds time. 0 with
// none.
uint32_t cost_series_cost(const struct cost_series *series);

// How far above that the recent ones have reached, on average over the run.
uint32_t cost_series_spread(const struct cost_series *series);

#endif
