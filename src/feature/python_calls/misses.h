// Says which patterns have fitted no Python function that was called, and which sources no
// parameter.
#ifndef EBPROF_FEATURE_PYTHON_CALLS_MISSES_H
#define EBPROF_FEATURE_PYTHON_CALLS_MISSES_H

#include "feature/python_calls/rules.h"
#include "session/session.h"

// During the run, it speaks only of those that have near names.
void misses_tell(const struct session *session, const struct rules *rules, bool is_over);

// Returns how many warnings it gave. Those that only a glob chose are not expected to have them
// all.
unsigned misses_tell_sources(const struct session *session,
                             const struct python_announcement *function);

#endif
