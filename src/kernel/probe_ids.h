// Hands out the IDs by which the programs find a probe's meaning. A meaning never changes while a
// link has its ID, so a program cannot see one half written.
#ifndef EBPROF_KERNEL_PROBE_IDS_H
#define EBPROF_KERNEL_PROBE_IDS_H

#include "base/list.h"
#include "base/table.h"
#include "kernel/backend.h"

struct probe_id {
    struct probe wire;
    uint32_t id;
    uint32_t users; // Kept by the caller. At 0 the ID stays valid until another is asked for.
    UT_hash_handle hh;
};

// Starts as zeros.
struct probe_ids {
    struct probe_id *table;
    LIST(uint32_t) spare;
};

// Finds or defines the ID of a meaning, and adds a user to it.
int probe_ids_take(struct probe_ids *ids, struct backend *backend, const struct probe *wire,
                   const struct point_table *points, struct probe_id **taken,
                   struct ebprof_error *error);
void probe_ids_clear(struct probe_ids *ids);

#endif
