// What the tracer does with one thread that is in a ptrace stop.
#ifndef EBPROF_TARGET_TRACEE_H
#define EBPROF_TARGET_TRACEE_H

#include "target/breakpoints.h"

// 0 if it cannot be read.
struct run_address tracee_position(int tid);

// Whether the signal that it has stopped for comes from the kernel, and not from a process.
bool tracee_has_kernel_signal(int tid);

// At a stop for an exit: whether the thread has asked for the end of the whole process.
bool tracee_exits_process(int tid);

// A traced thread is woken even by a signal that it ignores, and some system calls then fail with
// EINTR. This has the kernel restart them, unless a handler runs, as if nobody had been tracing.
void tracee_undo_interruption(int tid);

// At a stop for SIGTRAP. If that came from a copy of one of our breakpoints, has the thread run the
// restored instruction, and returns true: the signal is then not to be delivered.
bool tracee_undo_trap(int pid, int tid, struct breakpoints *breakpoints);

#endif
