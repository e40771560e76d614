// Watches where the probes are hit, and moves those that cost more than they must: from stepped
// exits to return sites, and away from code that is busy for reasons of its own.
#ifndef EBPROF_FEATURE_TUNING_TUNING_H
#define EBPROF_FEATURE_TUNING_TUNING_H

#include "session/feature.h"

extern const struct feature tuning_feature;

#endif
