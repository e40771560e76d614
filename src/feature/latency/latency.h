// Times the functions, groups and spans that the user names, and keeps marks and single calls.
#ifndef EBPROF_FEATURE_LATENCY_LATENCY_H
#define EBPROF_FEATURE_LATENCY_LATENCY_H

#include "session/feature.h"

extern const struct feature latency_feature;

#endif
