#ifndef EBPROF_BASE_HELPER_H
#define EBPROF_BASE_HELPER_H

// Runs a function in a child process that shares our memory and descriptors, while this thread
// waits. The child runs none of the host program's handlers, and sends no SIGCHLD. Returns its exit
// status, -EINTR if it was killed, or another negative errno if it could not be started.
int helper_run(int (*run)(void *), void *argument);

#endif
