// The calls of one row, or of all, in each stretch of the run that was recorded.
#ifndef EBPROF_MODEL_TRACK_H
#define EBPROF_MODEL_TRACK_H

#include "base/list.h"
#include "ebprof/profile.h"

// It keeps a histogram, since medians cannot be joined.
struct stretch {
    uint64_t at_ns, length_ns;
    struct ebprof_histogram times;
};

// Starts as zeros. The functions return false when out of memory.
struct track {
    struct stretch *items;
    size_t count;
};

// Adds the calls of a stretch that comes after the others.
bool track_add(struct track *track, uint64_t at_ns, uint64_t length_ns,
               const struct ebprof_histogram *times);

// Begins a track with no calls in the last `length_ns` that `model` has recorded.
bool track_begin_idle(struct track *track, const struct track *model, uint64_t length_ns);

// Joins neighbours until there are at most so many. No call, and no recorded time, is dropped.
bool track_shrink(struct track *track, size_t most);

// Replaces a list of `struct ebprof_point *`.
bool track_to_points(const struct track *track, void *list);

void track_clear(struct track *track);

#endif
