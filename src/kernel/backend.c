#include "kernel/backend.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "kernel/attach.h"
#include "kernel/calibration.h"
#include "kernel/map.h"
#include "kernel/rows.h"
#include "kernel/skeleton.h"

struct real {
    struct backend backend;
    struct programs *programs;
    struct calibration *calibration;
};

static struct real *real_of(struct backend *backend) {
    return (struct real *)backend;
}

static int define_probe(struct backend *backend, uint32_t id, const struct probe *wire,
                        const struct point_table *points, struct ebprof_error *error) {
    struct real *real = real_of(backend);
    if (map_put(real->programs->maps[MAP_PROBES], &id, wire) < 0 ||
        (points && map_put(real->programs->maps[MAP_POINT_TABLES], &id, points) < 0))
        return fail_memory(error);
    return wire->row == NO_ROW ? 0 : calibration_include(real->calibration, wire->trap, error);
}

static int attach_link(struct backend *backend, const struct attachment *attachment) {
    return attach(real_of(backend)->programs, attachment);
}

static void go_live(struct backend *backend, uint32_t generation) {
    real_of(backend)->programs->control->generation = generation;
}

static void detach(struct backend *backend, int link, size_t probes) {
    closer_add(real_of(backend)->programs->closer, link, probes);
}

static size_t wait_detached(struct backend *backend, int timeout_ms) {
    return programs_wait_detached(real_of(backend)->programs, timeout_ms);
}

static void define_row(struct backend *backend, uint32_t index, const struct row *meaning,
                       bool enabled) {
    rows_define(real_of(backend)->programs, index, meaning, enabled);
}

// If this fails the programs count the calls as untimed, as they do until it is there.
static void put_return_sites(struct backend *backend, const struct return_site_key *keys,
                             const struct return_site *sites, size_t count) {
    map_put_all(real_of(backend)->programs->maps[MAP_RETURN_SITES], keys, sites, count);
}

struct keys {
    const struct return_site_key *items;
    size_t count;
};

static int compare_keys(const void *left, const void *right) {
    return memcmp(left, right, sizeof(struct return_site_key));
}

static bool is_not_among(const void *key, const void *value, void *context) {
    const struct keys *keys = context;
    // An entry's callers are learnt only from here.
    bool is_caller = (((const struct return_site_key *)key)->identity & IDENTITY_OF_ENTRY) &&
                     ((const struct return_site *)value)->state != RETURN_SITE_WATCHED;
    return !is_caller && (!keys->count || !bsearch(key, keys->items, keys->count,
                                                   sizeof *keys->items, compare_keys));
}

static void keep_return_sites(struct backend *backend, struct return_site_key *keys, size_t count) {
    if (count)
        qsort(keys, count, sizeof *keys, compare_keys);
    map_delete_if(real_of(backend)->programs->maps[MAP_RETURN_SITES], is_not_among,
                  &(struct keys){keys, count});
}

struct backend *backend_new(struct programs *programs, struct calibration *calibration) {
    struct real *real = malloc(sizeof *real);
    if (!real)
        return NULL;
    *real = (struct real){{programs->features, programs->probe_capacity, programs->probe_hits,
                           define_probe, attach_link, go_live, detach, wait_detached, define_row,
                           put_return_sites, keep_return_sites},
                          programs,
                          calibration};
    return &real->backend;
}
