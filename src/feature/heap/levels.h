// Live memory over time: each allocator's peak and mean, and the heap's timeline.
#ifndef EBPROF_FEATURE_HEAP_LEVELS_H
#define EBPROF_FEATURE_HEAP_LEVELS_H

#include "bpf/wire/heap.h"
#include "ebprof/profile.h"

// Starts as zeros.
struct heap_level {
    uint64_t peak_bytes;
    uint64_t read_us, counted_us;
    double area;
};

// Takes what the gauge has gathered since the last reading, and returns its peak. The stretch
// goes into the mean only if it is `counted`.
uint64_t heap_level_read(struct heap_level *level, struct heap_gauge *gauge, uint64_t now_ns,
                         bool counted);

// Sets the live, peak and mean figures. Only the first keeps what ended processes have left.
void heap_level_fill(const struct heap_level *level, const struct heap_gauge *gauge,
                     struct ebprof_heap_totals *totals);

enum { TIMELINE_POINTS = 1024 };

// Starts as zeros. However long the run, it keeps evenly spaced points, and every peak.
struct timeline {
    struct ebprof_heap_point points[TIMELINE_POINTS];
    size_t count;
    uint64_t spacing_ns;
};

void timeline_add(struct timeline *timeline, struct ebprof_heap_point point);

// False when out of memory.
bool timeline_fill(const struct timeline *timeline, struct ebprof_heap *heap);

#endif
