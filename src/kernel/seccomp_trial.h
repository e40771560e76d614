// Whether seccomp filters have a say in a system call.
#ifndef EBPROF_KERNEL_SECCOMP_TRIAL_H
#define EBPROF_KERNEL_SECCOMP_TRIAL_H

#include <stdbool.h>

// True if the kernel has the call and a filter can reject it, or if the trial cannot be made. A
// child makes the call with no arguments, and may get SIGILL for it.
bool seccomp_can_reject(int number);

#endif
