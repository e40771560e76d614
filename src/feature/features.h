#ifndef EBPROF_FEATURE_FEATURES_H
#define EBPROF_FEATURE_FEATURES_H

#include "session/feature.h"

// In the order in which they are called, and ending with NULL.
extern const struct feature *const all_features[];

#endif
