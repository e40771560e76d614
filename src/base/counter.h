// Arithmetic on counters that neither wraps nor yields NaN, whatever a saved report holds.
#ifndef EBPROF_BASE_COUNTER_H
#define EBPROF_BASE_COUNTER_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

// A sum that would overflow stays here.
#define COUNTER_CAP UINT64_MAX

#define ORDER_OF(left, right) (((left) > (right)) - ((left) < (right)))

static inline bool counter_overflows(uint64_t left, uint64_t right) {
    return left > COUNTER_CAP - right;
}

static inline uint64_t counter_sum(uint64_t left, uint64_t right) {
    return counter_overflows(left, right) ? COUNTER_CAP : left + right;
}

static inline void counter_add(uint64_t *counter, uint64_t amount) {
    *counter = counter_sum(*counter, amount);
}

// `later - earlier`, or 0 if the counter went back.
static inline uint64_t counter_rise(uint64_t earlier, uint64_t later) {
    return later > earlier ? later - earlier : 0;
}

static inline uint64_t counter_max(uint64_t left, uint64_t right) {
    return left > right ? left : right;
}

static inline uint64_t counter_min(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

// 0 when there is no answer.
static inline double ratio_of(double part, double whole) {
    double ratio = whole != 0 ? part / whole : 0;
    return isfinite(ratio) ? ratio : 0;
}

static inline double percent_of(double part, double whole) {
    return ratio_of(100 * part, whole);
}

static inline double per_second(double amount, uint64_t ns) {
    return ratio_of(amount * 1e9, (double)ns);
}

#endif
