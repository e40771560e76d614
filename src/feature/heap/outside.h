// Notices memory that grows outside the allocators, from the kernel's account of each process.
#ifndef EBPROF_FEATURE_HEAP_OUTSIDE_H
#define EBPROF_FEATURE_HEAP_OUTSIDE_H

#include "base/table.h"
#include "target/memory.h"

struct memory_baseline {
    int pid;
    struct process_memory memory;
    UT_hash_handle hh;
};

// Starts as zeros.
struct outside {
    struct memory_baseline *baselines;
    bool probes_code; // Functions are timed, so any page of code may get a private copy.
    bool has_rust;

    // The greatest growth of one process.
    int pid;
    uint64_t bytes, excused_bytes; // The second is what its code and threads may account for.
};

// What the allocators have handed out.
struct allocator_use {
    uint64_t allocated_bytes;
    uint64_t peak_bytes, allocations;
};

// The first reading of a process is its baseline.
void outside_note(struct outside *outside, int pid, struct process_memory memory);
void outside_forget(struct outside *outside, int pid);
void outside_forget_all(struct outside *outside);

bool outside_is_unexplained(const struct outside *outside, struct allocator_use use);

#endif
