#include "feature/heap/parts.h"

#include "base/counter.h"
#include "base/text.h"
#include "kernel/control.h"
#include "kernel/heap_maps.h"
#include "session/catalog.h"
#include "session/cgroups.h"

static void known_part_free(struct known_part *part) {
    free(part->name);
    free(part->function);
    free(part);
}

static char *name_of(const struct heap_parts *parts, uint64_t key, const struct heap_part *part,
                     const struct row_label *row) {
    if (part->category != CATEGORY_NONE && part->category < CATEGORY_FIRST)
        return strdup(fixed_category_name(part->category));
    struct category name;
    if (heap_maps_get_name(parts->session->programs, key, part, &name) != 0)
        return strdup(fixed_category_name(CATEGORY_OTHER));
    const char *path =
        name.kind == FETCH_CGROUP ? cgroups_path(parts->session->cgroups, part->value) : NULL;
    return path ? strdup(path) : fetch_format_category(&row->by, part->value, &name);
}

struct known_part *heap_parts_get(struct heap_parts *parts, uint64_t key) {
    struct known_part *known;
    HASH_FIND(hh, parts->table, &key, sizeof key, known);
    struct heap_part part;
    if (known || !key || heap_maps_get_part(parts->session->programs, key, &part) != 0 ||
        !part.row || part.row >= catalog_row_count(parts->session->catalog))
        return known;
    const struct row_label *row = &catalog_row(parts->session->catalog, part.row)->label;
    if (!(known = table_find_or_add(parts->table, key, key)))
        return NULL;
    if ((known->name = name_of(parts, key, &part, row)) &&
        (part.is_label || text_copy(&known->function, row->name)))
        return known;
    HASH_DEL(parts->table, known);
    known_part_free(known);
    return NULL;
}

static void drop_from(struct heap_parts *parts, uint64_t key, uint64_t bytes) {
    struct known_part *known = heap_parts_get(parts, key);
    if (known) {
        known->dropped.bytes += bytes;
        known->dropped.blocks++;
    }
}

void heap_parts_drop(struct heap_parts *parts, const struct heap_block *block) {
    if (!parts->is_on)
        return;
    drop_from(parts, block->label, block->bytes);
    struct heap_link link = {.next = block->inside};
    for (int i = 0; i < HEAP_MAX_LINKS && link.next &&
                    heap_maps_get_link(parts->session->programs, link.next, &link) == 0;
         i++)
        drop_from(parts, link.part, block->bytes);
}

void heap_parts_reset(struct heap_parts *parts) {
    if (parts->is_on)
        heap_maps_delete_old_categories(parts->session->programs);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not follow uthash's links.
    table_remove_if(parts->table, known, known->function, known_part_free);
}

void heap_parts_clear(struct heap_parts *parts) {
    table_free(parts->table, known_part_free);
}

struct filling {
    struct heap_parts *parts;
    struct ebprof_heap *heap;
    uint32_t epoch;
};

static bool add_part(const void *key, const void *value, void *context) {
    const struct filling *filling = context;
    struct heap_part part = *(const struct heap_part *)value;
    if (!part.row || (part.epoch != filling->epoch && !part.is_label))
        return true;
    if (part.epoch != filling->epoch)
        memset(&part, 0, offsetof(struct heap_part, live_blocks));
    if (!part.allocations && !part.frees && !part.live_blocks)
        return true;
    const struct known_part *known = heap_parts_get(filling->parts, *(const uint64_t *)key);
    struct ebprof_heap_part *added = !known          ? NULL
                                     : part.is_label ? list_push_new(&filling->heap->labels)
                                                     : list_push_new(&filling->heap->categories);
    if (!added)
        return false;
    *added = (struct ebprof_heap_part){
        .allocations = part.allocations,
        .allocated_bytes = part.allocated_bytes,
        .frees = part.frees,
        .live_bytes = counter_rise(known->dropped.bytes, part.live_bytes),
        .live_blocks = counter_rise(known->dropped.blocks, part.live_blocks),
        .peak_bytes = counter_max(part.peak_bytes, part.live_bytes),
        .total_lifetime_ns = part.lifetimes_ns,
        .max_lifetime_ns = part.longest_ns,
    };
    return text_copy(&added->key, known->name) && text_copy(&added->function, known->function) &&
           text_copy(&added->allocator,
                     part.arena ? allocator_name(filling->parts->allocators, part.arena) : NULL);
}

bool heap_parts_fill(struct heap_parts *parts, struct ebprof_heap *heap) {
    struct filling filling = {parts, heap, control_epoch(parts->session->programs)};
    return !parts->is_on || heap_maps_each_part(parts->session->programs, add_part, &filling) == 0;
}
