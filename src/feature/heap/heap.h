// Follows the allocators' calls: what is live, where it came from, and what keeps growing.
#ifndef EBPROF_FEATURE_HEAP_HEAP_H
#define EBPROF_FEATURE_HEAP_HEAP_H

#include "session/feature.h"

extern const struct feature heap_feature;

#endif
