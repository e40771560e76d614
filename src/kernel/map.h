// Reading and writing BPF maps by descriptor. Each returns 0 or a negative errno.
#ifndef EBPROF_KERNEL_MAP_H
#define EBPROF_KERNEL_MAP_H

#include "kernel/programs.h"

// Visits every entry of a hash map, many to a system call. Stops, with -ENOMEM, if `visit` fails.
int map_each(int map, map_visit_fn *visit, void *context);

// With no `is_unwanted`, every entry goes.
int map_delete_if(int map, map_visit_fn *is_unwanted, void *context);

int map_get(int map, const void *key, void *value);
int map_put(int map, const void *key, const void *value);
int map_put_all(int map, const void *keys, const void *values, size_t count);
int map_delete(int map, const void *key);

#endif
