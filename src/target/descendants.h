// The descendants of a command that are being traced.
#ifndef EBPROF_TARGET_DESCENDANTS_H
#define EBPROF_TARGET_DESCENDANTS_H

#include "base/table.h"
#include "target/breakpoints.h"

struct descendant {
    int pid;
    uint64_t born_at;
    bool is_leaving; // Its copies have been restored, and each thread is let go at its next stop.
    UT_hash_handle hh;
};

// At a stop that may be a new process's first.
void descendants_note(struct descendant **descendants, int tid);

// For a thread that has ended or been let go.
void descendants_remove(struct descendant **descendants, int tid);

// Whether a child that is not profiled must still be traced. It is born with its parent's
// breakpoints, and could copy them before they have been taken out.
bool descendants_keep(struct descendant *descendants, int pid, struct breakpoints *breakpoints);

#endif
