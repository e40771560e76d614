// The signals of a run. They are blocked from before the start and read from a descriptor, so
// none can cut a report short.
#ifndef EBPROF_CLI_SIGNALS_H
#define EBPROF_CLI_SIGNALS_H

#include <pthread.h>

#include "ebprof.h"

struct arrival {
    int number;
    bool ends_run;
    bool from_terminal; // It went to the whole job, the command included.
};

// Call before any thread exists. `with_view` adds the signals of job control and resizing.
// Returns the descriptor.
int signals_open(bool with_view, struct ebprof_error *error);

// Takes the next signal, if there is one.
bool signals_take(int fd, struct arrival *arrival);

// Does what SIGTSTP would have done, and returns when the process is continued.
void signals_stop_process(void);

// Ends the process if a start-up that hangs keeps a terminating signal waiting for too long.
struct start_guard {
    pthread_t thread;
    int started_fd; // Below 0 if there is no guard.
};

void start_guard_begin(struct start_guard *guard);
void start_guard_end(struct start_guard *guard);

#endif
