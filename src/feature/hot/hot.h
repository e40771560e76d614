// Chooses functions for a user who named none: those that matter, and can be afforded.
#ifndef EBPROF_FEATURE_HOT_HOT_H
#define EBPROF_FEATURE_HOT_HOT_H

#include "session/feature.h"

extern const struct feature hot_feature;

#endif
