// Looks at a process before its code gets probes, and keeps them out of where they would do harm or
// see nothing.
#ifndef EBPROF_FEATURE_INTEGRITY_SCREENING_H
#define EBPROF_FEATURE_INTEGRITY_SCREENING_H

#include "session/session.h"
#include "session/targets.h"

// `is_first` says that the run has yet to begin.
void screen_process(const struct session *session, const struct target *target, bool is_first);

// Whether probes would kill it wherever they are.
bool needs_no_probes(const struct session *session, const struct target *target);

// The process of the debugger or other tracer that it has, other than ebprof; or 0.
int foreign_tracer(const struct target *target, char comm[16]);

#endif
