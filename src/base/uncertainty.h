// When a time is not to be shown without its uncertainty.
#ifndef EBPROF_BASE_UNCERTAINTY_H
#define EBPROF_BASE_UNCERTAINTY_H

#include <stdbool.h>
#include <stdint.h>

static inline bool uncertainty_matters(uint64_t uncertainty_ns, uint64_t median_ns) {
    return uncertainty_ns > median_ns / 10;
}

#endif
