// Names the kernel's frames, from /proc/kallsyms.
#ifndef EBPROF_STACKS_KERNEL_FRAMES_H
#define EBPROF_STACKS_KERNEL_FRAMES_H

#include "base/list.h"
#include "bpf/wire/causes.h"
#include "ebprof/profile.h"

// Starts as zeros, and is read at its first use.
struct kernel_symbols {
    LIST(struct kernel_symbol) by_address;
    bool is_read;
};

void kernel_symbols_clear(struct kernel_symbols *symbols);

// Appends the frames, less those of the tracing itself. False when out of memory.
bool kernel_frames_name(struct kernel_symbols *symbols, const struct kernel_stack *stack,
                        struct ebprof_stack *named);

// Whether named frames may be those of an interrupt, and so have nothing to do with their thread.
bool kernel_frames_may_interrupt(const struct ebprof_stack *named);

#endif
