#include "kernel/cost_series.h"

#include "base/counter.h"

#define UNDISTURBED 1.15 // Times the lowest.

static size_t recent_count(const struct cost_series *series) {
    return counter_min(series->count, COST_SERIES_RECENT);
}

void cost_series_add(struct cost_series *series, uint32_t cost_ns) {
    series->recent_ns[series->count++ % COST_SERIES_RECENT] = cost_ns;
    uint64_t highest_ns = 0;
    for (size_t i = 0; i < recent_count(series); i++)
        highest_ns = counter_max(highest_ns, series->recent_ns[i]);
    series->spread_sum_ns += (double)(highest_ns - cost_series_cost(series));
}

uint32_t cost_series_cost(const struct cost_series *series) {
    uint64_t lowest_ns = series->recent_ns[0];
    for (size_t i = 1; i < recent_count(series); i++)
        lowest_ns = counter_min(lowest_ns, series->recent_ns[i]);
    double sum_ns = 0, count = 0;
    for (size_t i = 0; i < recent_count(series); i++) {
        if (series->recent_ns[i] > (double)lowest_ns * UNDISTURBED)
            continue;
        sum_ns += series->recent_ns[i];
        count++;
    }
    return (uint32_t)ratio_of(sum_ns, count);
}

uint32_t cost_series_spread(const struct cost_series *series) {
    return (uint32_t)ratio_of(series->spread_sum_ns, (double)counter_rise(1, series->count));
}
