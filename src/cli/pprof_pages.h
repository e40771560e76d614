// The pages under /debug/pprof. Each request for a profile has a thread, which waits and renders
// while the server suspends its connection. The run's thread only takes the snapshots.
#ifndef EBPROF_CLI_PPROF_PAGES_H
#define EBPROF_CLI_PPROF_PAGES_H

#include "http.h"

#define PPROF_PATH "/debug/pprof"

struct pprof_pages;

// It writes to `wanted_fd` when pprof_pages_supply() is wanted, and to `resumed_fd` when the server
// should run again. Its threads stop waiting once `stop_fd` is readable. NULL when out of memory.
struct pprof_pages *pprof_pages_new(int wanted_fd, int resumed_fd, int stop_fd);

// On the server's thread. `page` follows PPROF_PATH. `*extra_ns` is how long the answer is meant to
// take.
enum MHD_Result pprof_pages_answer(struct pprof_pages *pages, struct MHD_Connection *connection,
                                   const char *page, uint64_t *extra_ns);
void pprof_pages_forget(struct pprof_pages *pages, struct MHD_Connection *closed);

// On the run's thread.
void pprof_pages_supply(struct pprof_pages *pages, struct ebprof *profiler);

// Once `stop_fd` is readable and the server's thread has ended: resumes every connection.
void pprof_pages_stop(struct pprof_pages *pages);

#endif
