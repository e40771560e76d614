// Warns where a function's row will hold other calls than its own, or not all of them.
#ifndef EBPROF_FEATURE_LATENCY_CAVEATS_H
#define EBPROF_FEATURE_LATENCY_CAVEATS_H

#include "select/select.h"
#include "session/session.h"

void caveats_tell(const struct session *session, const struct selection *selection);

#endif
