// The inside of the programs, which only this folder sees.
#ifndef EBPROF_KERNEL_SKELETON_H
#define EBPROF_KERNEL_SKELETON_H

#include "base/list.h"
#include "bpf/wire/heap.h"
#include "kernel/closer.h"
#include "kernel/programs.h"

#include "profiler.skel.h"

struct programs {
    struct profiler_bpf *skeleton;
    LIST(struct profiler_bpf *) replaced; // Pointers into their memory stay good.
    struct program_sizes sizes;
    struct features features;
    struct closer *closer;
    struct settings *settings;
    uint32_t probe_capacity, ring_bytes;

    // From loading on. The pointers are to memory that the programs share.
    int maps[MAP_COUNT];
    int on_probe, on_return, on_session; // A session probe replaces on_return where there is one.
    volatile struct control *control;
    volatile __u64 *losses;
    volatile struct row *rows;
    volatile __u64 *probe_hits;
    volatile struct counters *counters;
};

// For structs that hold nothing but 64-bit sums.
static inline void add_words(void *sum, const volatile void *part, size_t size) {
    for (size_t i = 0; i < size / sizeof(__u64); i++)
        ((__u64 *)sum)[i] += ((const volatile __u64 *)part)[i];
}

// The counters of one epoch: each shard has one for each row.
volatile struct counters *counter_bank(const struct programs *programs, uint32_t epoch);

#endif
