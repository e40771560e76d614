// The parts of a run that features and the run's own steps work with. Each keeps its state to
// itself. Those after `catalog` are NULL until the start has got as far as making them.
#ifndef EBPROF_SESSION_SESSION_H
#define EBPROF_SESSION_SESSION_H

#include "ebprof/profiler.h"
#include "kernel/features.h"

struct session {
    const struct request *request;
    struct listeners *listeners;
    struct journal *journal;
    struct run_clock *clock;
    struct targets *targets;
    struct reconciler *reconciler;
    struct feature_set *features;
    struct catalog *catalog;

    struct features kernel;
    struct command *command; // Also NULL if the run starts none.
    struct programs *programs;
    struct calibration *calibration;
    struct cgroups *cgroups;
    struct stacks *stacks; // Also NULL if no feature wants stacks.
    struct ring *events;   // The last to be made.
};

// For a feature's start: makes the kernel follow the catalog, and waits for that.
int session_attach(const struct session *session, struct ebprof_error *error);

#endif
