// /tmp/perf-PID.map, in which a JIT names its code. Any user may have put one there, so it is used
// only if it is a plain file of the process's user or of root, and is no older than the process.
#ifndef EBPROF_TARGET_PERF_MAP_H
#define EBPROF_TARGET_PERF_MAP_H

#include "target/process.h"

struct perf_map;

enum { PERF_MAPS_MOST_BYTES = 256 << 20 };

// The file need not be there yet. `total_bytes` starts as 0, and keeps the memory of all the maps
// that share it near that limit. NULL when out of memory.
struct perf_map *perf_map_open(const struct process *process, size_t *total_bytes);
void perf_map_free(struct perf_map *map);

// For a process that has exited: reads the file a last time.
void perf_map_finish(struct perf_map *map);

// The latest name of the code at an address, or NULL. It lasts until the next call.
const char *perf_map_name(struct perf_map *map, struct run_address address);

// Whether the last reading found any names.
bool perf_map_has_names(const struct perf_map *map);

// Why the last reading refused the file, as "is a link"; or NULL.
const char *perf_map_refusal(const struct perf_map *map);

#endif
