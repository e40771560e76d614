// Attaches one of the three programs, by whichever kind of link the kernel has.
#ifndef EBPROF_KERNEL_ATTACH_H
#define EBPROF_KERNEL_ATTACH_H

#include "kernel/backend.h"

// A link, or a negative errno.
int attach(const struct programs *programs, const struct attachment *attachment);

// Explains a failure of attach().
int fail_attach(struct ebprof_error *error, int status, const char *path);

#endif
