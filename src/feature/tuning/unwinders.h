// Keeps probes on the targets' unwinders, and tells the programs when those are all that there are.
#ifndef EBPROF_FEATURE_TUNING_UNWINDERS_H
#define EBPROF_FEATURE_TUNING_UNWINDERS_H

#include "session/session.h"
#include "session/targets.h"

// Starts as zeros, but for the session.
struct unwinder_watch {
    const struct session *session;
    bool is_over;  // Some call may have been unwound unseen.
    bool is_known; // The programs have been told.
    uint64_t checked_code;
};

void unwinder_watch_add(struct unwinder_watch *watch, const struct target *target);

// 1 if every way to leave a call has had a probe since the start, 0 if not, or -EAGAIN.
int unwinder_watch_check(struct unwinder_watch *watch, uint64_t deadline_ns);

// Takes the probes out, for good.
void unwinder_watch_end(struct unwinder_watch *watch);

#endif
