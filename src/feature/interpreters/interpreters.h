// Tells the programs which processes run CPython, and the user which run one that is not
// understood.
#ifndef EBPROF_FEATURE_INTERPRETERS_INTERPRETERS_H
#define EBPROF_FEATURE_INTERPRETERS_INTERPRETERS_H

#include "session/feature.h"

extern const struct feature interpreters_feature;

// From another feature's open, check or configure: it is wanted even if no stacks are.
void interpreters_require(const struct session *session);

// For a process that is no target, but whose stacks are taken.
void interpreters_add_bystander(const struct session *session, const struct address_space *space);

#endif
