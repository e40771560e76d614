#include "kernel/probe_ids.h"

#include "base/error.h"

static uint32_t first_never_used(const struct probe_ids *ids) {
    return RESERVED_PROBES + HASH_COUNT(ids->table) + (uint32_t)ids->spare.count;
}

// Only when the IDs run out, since a budget puts the same probes back many times a second. A link
// that is still closing may use an ID that has no users.
static void reclaim(struct probe_ids *ids, struct backend *backend) {
    backend->wait_detached(backend, -1);
    table_remove_if(ids->table, unused, !unused->users && list_push(&ids->spare, unused->id), free);
}

static int define(struct probe_ids *ids, struct backend *backend, const struct probe *wire,
                  const struct point_table *points, struct probe_id **defined,
                  struct ebprof_error *error) {
    if (!ids->spare.count && first_never_used(ids) >= backend->probe_capacity)
        reclaim(ids, backend);
    uint32_t id = ids->spare.count ? ids->spare.items[ids->spare.count - 1] : first_never_used(ids);
    if (id >= backend->probe_capacity)
        return fail(error, -E2BIG,
                    "these functions need more than the %u probes that were provided for; name "
                    "fewer, or attach again now that the code is loaded",
                    backend->probe_capacity);
    int status = backend->define_probe(backend, id, wire, points, error);
    if (status < 0)
        return status;
    if (!(*defined = table_find_or_add(ids->table, wire, *wire)))
        return fail_memory(error);
    (*defined)->id = id;
    backend->hits[id] = 0;
    ids->spare.count -= ids->spare.count > 0;
    return 0;
}

int probe_ids_take(struct probe_ids *ids, struct backend *backend, const struct probe *wire,
                   const struct point_table *points, struct probe_id **taken,
                   struct ebprof_error *error) {
    HASH_FIND(hh, ids->table, wire, sizeof *wire, *taken);
    int status = *taken ? 0 : define(ids, backend, wire, points, taken, error);
    if (status == 0)
        (*taken)->users++;
    return status;
}

void probe_ids_clear(struct probe_ids *ids) {
    table_free(ids->table, free);
    list_free(&ids->spare);
}
