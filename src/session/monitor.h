// Keeps up with the targets during a run: new code, new processes, ptrace stops and exits.
#ifndef EBPROF_SESSION_MONITOR_H
#define EBPROF_SESSION_MONITOR_H

#include "session/intake.h"
#include "target/process_scan.h"

struct monitor;

// NULL when out of memory.
struct monitor *monitor_new(struct intake *intake);
void monitor_free(struct monitor *monitor);

// Adds the processes that fit -a, --cgroup and --comm, without reading them.
int monitor_scan(struct monitor *monitor, struct ebprof_error *error);

// The ID by which the programs know the cgroup of --cgroup; 0 if they cannot.
uint64_t monitor_cgroup_id(const struct monitor *monitor);

// Once the programs are loaded. Returns a descriptor that is readable when they ask for something,
// or a negative errno.
int monitor_connect(struct monitor *monitor);

// Looks for the changes that send no control event.
void monitor_poll(struct monitor *monitor);

// Reads the targets that have changed, and has the probes follow, for one slice of time. Returns
// whether it has caught up. What fails becomes a warning.
bool monitor_work(struct monitor *monitor);

// At the end of a run: takes the last control events, and reports a change that is cut short.
void monitor_finish(struct monitor *monitor);

#endif
