// The two ways to attach a program to instructions of a file. Each returns a descriptor, whose
// closing detaches, or a negative errno.
#ifndef EBPROF_KERNEL_LINK_H
#define EBPROF_KERNEL_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The kernel's own error for an instruction that it will not probe.
enum { ERROR_REFUSED_INSTRUCTION = 524 };

struct multi_request {
    int program;
    int attach_type;
    const char *path;
    const uint64_t *offsets, *cookies; // The probes go live in this order.
    size_t count;
    int pid; // 0 for every process.
    bool on_return;
    const uint64_t *semaphores; // May be NULL.
};

int multi_link_create(const struct multi_request *request);

// For kernels without multi links: a perf event for one instruction.
int perf_link_create(int program, const char *path, uint64_t offset, uint64_t semaphore,
                     uint64_t cookie, int pid, bool on_return);

#endif
