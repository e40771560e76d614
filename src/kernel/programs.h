// The BPF programs and their maps. Open them, adjust the settings, load them.
#ifndef EBPROF_KERNEL_PROGRAMS_H
#define EBPROF_KERNEL_PROGRAMS_H

#include "bpf/wire/core.h"
#include "kernel/features.h"

enum map_name {
    MAP_PROBES,
    MAP_POINT_TABLES,
    MAP_OCTAVES,
    MAP_CATEGORIES,
    MAP_SHARES,
    MAP_TREE,
    MAP_PROCESSES,
    MAP_RETURN_SITES,
    MAP_STOP_SIGNALS,
    MAP_STOP_ENDS,
    MAP_EXIT_CHECKS,
    MAP_POINTER_CALLS,
    MAP_EVENTS,
    MAP_CONTROL_EVENTS,
    MAP_COUNT,
};

struct programs;

struct program_sizes {
    uint32_t rows, probes;
    uint32_t ring_bytes; // Rounded up to a power of two.
    bool many_processes;
    bool uretprobes; // Functions other than allocators may get one.
};

int programs_new(const struct features *features, struct programs **made,
                 struct ebprof_error *error);

// Otherwise the programs for them are not loaded.
bool programs_take_uretprobes(const struct programs *programs);

// Waits for the links that are still closing.
void programs_free(struct programs *programs);

// They may be changed only before loading.
struct settings *programs_settings(const struct programs *programs);

// Also begins to watch processes fork, execute and exit.
int programs_load(struct programs *programs, const struct program_sizes *sizes,
                  struct ebprof_error *error);

// Loads them again over the same maps, with the settings as `configure` leaves them. Probes go on
// running the old ones until they are attached anew. After a failure all is as it was.
int programs_reload(struct programs *programs, void (*configure)(void *context), void *context,
                    struct ebprof_error *error);

// Waits up to `timeout_ms` (-1 for ever) for detached probes to come out, and returns how many are
// still in.
size_t programs_wait_detached(struct programs *programs, int timeout_ms);

typedef bool map_visit_fn(const void *key, const void *value, void *context);

// Visits every entry of a map. Stops, with -ENOMEM, if `visit` fails.
int programs_each(const struct programs *programs, enum map_name map, map_visit_fn *visit,
                  void *context);

// The same, and deletes each entry for which `take` is true.
int programs_drain(const struct programs *programs, enum map_name map, map_visit_fn *take,
                   void *context);

// Begins a new epoch with empty stats.
void programs_reset(struct programs *programs);
// Clears the stats of earlier epochs out of the maps, which takes milliseconds.
void programs_sweep(struct programs *programs);

#endif
