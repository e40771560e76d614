// Lets go of the files that no target maps any more, and of targets that have ended, so that a run
// stays level however many come and go.
#ifndef EBPROF_SESSION_RETIREMENT_H
#define EBPROF_SESSION_RETIREMENT_H

#include "session/intake.h"

// Starts as zeros, but for the first member.
struct retirement {
    struct intake *intake;
    uint64_t next_round_at, next_look_at, changes;
    bool needs_round;
};

// Does a round if one is due, and returns whether it closed a file. Not while the reconciler is
// busy.
bool retirement_run(struct retirement *retirement);

#endif
