// Checks that the code in a target's memory is the file's, and has the probes in it.
#ifndef EBPROF_FEATURE_INTEGRITY_INTEGRITY_H
#define EBPROF_FEATURE_INTEGRITY_INTEGRITY_H

#include "session/feature.h"

extern const struct feature integrity_feature;

#endif
