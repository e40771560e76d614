// Times Python functions, by probes in the interpreter that every Python call passes.
#ifndef EBPROF_FEATURE_PYTHON_CALLS_PYTHON_CALLS_H
#define EBPROF_FEATURE_PYTHON_CALLS_PYTHON_CALLS_H

#include "session/feature.h"

extern const struct feature python_calls_feature;

#endif
