// Watches what the probes cost the targets: warns of it, or holds it to a budget.
#ifndef EBPROF_FEATURE_BUDGET_BUDGET_H
#define EBPROF_FEATURE_BUDGET_BUDGET_H

#include "session/feature.h"

extern const struct feature budget_feature;

#endif
