// Takes in a process that is new or has new code: reads it, has the features search the files that
// they have not seen, and tells the programs of it.
#ifndef EBPROF_SESSION_INTAKE_H
#define EBPROF_SESSION_INTAKE_H

#include "session/session.h"
#include "session/targets.h"

// Starts as zeros, but for the session.
struct intake {
    const struct session *session;
    struct searched_object *searched;
};

void intake_clear(struct intake *intake);

// -ESRCH if it is gone. Not while the reconciler is busy.
int intake_read(struct intake *intake, struct target *target, struct ebprof_error *error);

// After the features or the catalog have changed: takes in every process again, as it was last
// read. Not while the reconciler is busy.
int intake_refresh(struct intake *intake, struct ebprof_error *error);

// Once the probes fit its code: from now on the programs count it.
int intake_publish(const struct intake *intake, const struct target *target,
                   struct ebprof_error *error);

// For an object that is about to be closed.
void intake_forget(struct intake *intake, const struct object *object);

// The function that a loader, or a static program, calls when its code is ready; or NULL. The
// code of a program that checks it is ready only after the check.
const struct symbol *loader_breakpoint(const struct address_space *space, struct object *object);

#endif
