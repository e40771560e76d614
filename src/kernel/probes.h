// Keeps the attached probes equal to a plan, with no gap while they change.
#ifndef EBPROF_KERNEL_PROBES_H
#define EBPROF_KERNEL_PROBES_H

#include "kernel/closer.h"
#include "kernel/programs.h"
#include "plan/planner.h"

struct probes;

// The first sites are left to the calibration.
enum { RESERVED_PROBES = 16 };

// A file to probe in one process, or with a PID of 0 in all that map it.
struct scope {
    struct object *object;
    int pid;
    uint32_t main_thread; // A filter lasts only as long as the main thread for which it was made.
};

struct probe_request {
    const struct plan *plan; // Its wanted sites.
    const struct scope *scopes;
    size_t scope_count;
    bool cannot_attach;  // Fail with -EAGAIN, and change nothing, if a probe is missing.
    bool may_keep_hooks; // Hooks that are no longer wanted are still safe.
    bool links_by_row;   // So that one row's probes can come out and leave the others' untouched.
};

struct refused_rows {
    uint32_t *items;
    size_t count;
};

struct probes *probes_new(struct programs *programs, struct closer *closer);

// Hands every link to the closer.
void probes_free(struct probes *probes);

// If any probe is a hook, takes them all out, waits for that, and returns true.
bool probes_remove_hooked(struct probes *probes);

// Whether a link with hooks has gone to the closer since this was last asked.
bool probes_took_out_hooks(struct probes *probes);

// Attaches what is missing, then lets go of what is no longer wanted. An instruction that the
// kernel refuses costs only its own probe, and its row is appended to `refused`.
int probes_apply(struct probes *probes, const struct probe_request *request,
                 struct refused_rows *refused, struct ebprof_error *error);

// A forked child inherits breakpoints that no link is for. This has the kernel take them out.
void probes_clean_children(struct probes *probes);

#endif
