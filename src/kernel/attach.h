// Attaches one of the three programs, by whichever kind of link the kernel has.
#ifndef EBPROF_KERNEL_ATTACH_H
#define EBPROF_KERNEL_ATTACH_H

#include "kernel/programs.h"

// In the order in which they must go live: a hook before its entry, and exits before hooks that
// come with their entry.
enum handler { HANDLER_RETURN, HANDLER_PROBE, HANDLER_SESSION };

struct attachment {
    enum handler handler;
    int file, pid;
    const uint64_t *offsets, *cookies;
    size_t count; // 1 without multi links.
};

// A link, or a negative errno.
int attach(const struct programs *programs, const struct attachment *attachment);

// Explains a failure of attach().
int fail_attach(struct ebprof_error *error, int status, const char *path);

#endif
