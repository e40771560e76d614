#include "feature/features.h"

#include "feature/budget/budget.h"
#include "feature/heap/heap.h"
#include "feature/hot/hot.h"
#include "feature/integrity/integrity.h"
#include "feature/interpreters/interpreters.h"
#include "feature/latency/latency.h"
#include "feature/python_calls/python_calls.h"
#include "feature/tuning/tuning.h"
#include "feature/why/why.h"

const struct feature *const all_features[] = {&integrity_feature,    &interpreters_feature,
                                              &python_calls_feature, &latency_feature,
                                              &heap_feature,         &budget_feature,
                                              &tuning_feature,       &hot_feature,
                                              &why_feature,          NULL};
