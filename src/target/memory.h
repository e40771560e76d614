// The kernel's account of a process's memory.
#ifndef EBPROF_TARGET_MEMORY_H
#define EBPROF_TARGET_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

struct process_memory {
    uint64_t anonymous_bytes;         // Private pages that it has written, resident or swapped.
    uint64_t code_bytes, stack_bytes; // Mapped; the second for its main thread.
    uint64_t threads;
};

// `entry` is the directory in /proc of one of its threads. False when that is gone.
bool process_read_memory_use(int entry, struct process_memory *memory);

#endif
