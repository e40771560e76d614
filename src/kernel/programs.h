// The BPF programs and their maps. Open them, adjust the settings, load them.
#ifndef EBPROF_KERNEL_PROGRAMS_H
#define EBPROF_KERNEL_PROGRAMS_H

#include "bpf/wire/core.h"
#include "kernel/features.h"

struct profiler_bpf;

enum map_name {
    MAP_PROBES,
    MAP_OCTAVES,
    MAP_CATEGORIES,
    MAP_SHARES,
    MAP_TREE,
    MAP_PROCESSES,
    MAP_RETURN_SITES,
    MAP_STOP_SIGNALS,
    MAP_STOP_ENDS,
    MAP_EVENTS,
    MAP_CONTROL_EVENTS,
    MAP_COUNT,
};

struct programs {
    struct profiler_bpf *skeleton;
    struct features features;
    struct settings *settings; // May be changed only before loading.
    uint32_t probe_capacity, ring_bytes;

    // From loading on. The pointers are to memory that the programs share.
    int maps[MAP_COUNT];
    int on_probe, on_return, on_session; // A session probe replaces on_return where there is one.
    volatile struct control *control;
    volatile __u64 *losses;
    volatile struct row *rows;
    volatile struct counters *counters;
};

struct program_sizes {
    uint32_t rows, probes;
    uint32_t ring_bytes; // Rounded up to a power of two.
    bool many_processes;
};

int programs_open(struct programs *programs, const struct features *features,
                  struct ebprof_error *error);

// Also begins to watch processes fork, execute and exit.
int programs_load(struct programs *programs, const struct program_sizes *sizes,
                  struct ebprof_error *error);

// For one that starts as zeros too.
void programs_close(struct programs *programs);

// A row's counters in an epoch, summed over the CPUs.
struct counters programs_read_counters(const struct programs *programs, uint32_t row,
                                       uint32_t epoch);

// Begins a new epoch with empty stats.
void programs_reset(struct programs *programs);
// Clears the stats of earlier epochs out of the maps, which takes milliseconds.
void programs_sweep(struct programs *programs);

#endif
