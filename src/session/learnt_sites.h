// The return sites that the programs have asked for during a run.
#ifndef EBPROF_SESSION_LEARNT_SITES_H
#define EBPROF_SESSION_LEARNT_SITES_H

#include "plan/planner.h"
#include "session/targets.h"

struct learnt_site {
    struct return_site_request request;
    const struct object *jumper; // The object of the tail jump.
    int pid; // Between two objects, the key holds only for one process's layout; otherwise 0.
};

// Starts as zeros.
struct learnt_sites {
    struct learnt_site *items;
    size_t count;
};

// Each returns whether it has changed the list.
bool learnt_sites_add(struct learnt_sites *sites, const struct target *target,
                      const struct control_event *event);

// Drops those of processes that have exited, and of an object, which may be NULL.
bool learnt_sites_prune(struct learnt_sites *sites, const struct targets *targets,
                        const struct object *object);

#endif
