// The anonymous mappings of one process. Unlike a block, a mapping can be cut at any page.
#ifndef EBPROF_FEATURE_HEAP_REGIONS_H
#define EBPROF_FEATURE_HEAP_REGIONS_H

#include "base/list.h"

// What one call of mmap gave. It lives as long as any piece of it does.
struct region {
    uint64_t born_ns;
    uint64_t site;
    bool counted; // Otherwise it is only known, so that its unmapping is no unknown free.
    size_t pieces;
};

// Starts as zeros.
struct regions {
    void *pieces; // A tree of <search.h>.
};

// Hears of each piece that goes; `last` when it ends its region.
typedef void region_release_fn(const struct region *region, uint64_t address, uint64_t bytes,
                               bool last, void *context);

// The range must be free. False when out of memory.
bool regions_add(struct regions *regions, uint64_t start, uint64_t bytes, struct region region);

// The region that holds an address, or NULL.
const struct region *regions_at(const struct regions *regions, uint64_t address);

// Takes out the pages of a range. Returns how many pieces it touched, or -ENOMEM.
int regions_remove(struct regions *regions, uint64_t start, uint64_t bytes,
                   region_release_fn *release, void *context);

// `release` may be NULL.
void regions_clear(struct regions *regions, region_release_fn *release, void *context);

#endif
