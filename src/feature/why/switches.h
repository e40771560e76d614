// Probes the functions in which a thread changes goroutines or fibers, unseen by the scheduler.
#ifndef EBPROF_FEATURE_WHY_SWITCHES_H
#define EBPROF_FEATURE_WHY_SWITCHES_H

#include "session/session.h"
#include "session/targets.h"

// Calls that meet a switch for which this fails are counted as lost.
void switches_add(const struct session *session, const struct target *target);

#endif
