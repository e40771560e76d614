#include "kernel/heap_maps.h"

#include <sys/param.h>

#include "kernel/map.h"
#include "kernel/skeleton.h"

#define FD_OF(programs, name) bpf_map__fd((programs)->skeleton->maps.name)

void heap_maps_configure(struct programs *programs, struct heap_limits limits,
                         struct heap_settings settings) {
    __auto_type maps = &programs->skeleton->maps;
    struct bpf_map *own[] = {maps->heap_blocks, maps->heap_sites, maps->heap_processes,
                             maps->heap_inside, maps->heap_counts};
    for (size_t i = 0; i < sizeof own / sizeof(struct bpf_map *); i++)
        bpf_map__set_autocreate(own[i], limits.blocks > 0);
    bpf_map__set_max_entries(maps->heap_blocks, limits.blocks);
    bpf_map__set_max_entries(maps->heap_sites, limits.sites + HEAP_MAX_ALLOCATORS);
    struct bpf_map *of_parts[] = {maps->heap_parts, maps->heap_links, maps->heap_label_names};
    for (size_t i = 0; i < sizeof of_parts / sizeof(struct bpf_map *); i++) {
        bpf_map__set_autocreate(of_parts[i], settings.has_parts);
        bpf_map__set_max_entries(of_parts[i], limits.sites);
    }
    bpf_map__set_value_size(maps->heap_blocks, settings.has_parts
                                                   ? sizeof(struct heap_block)
                                                   : offsetof(struct heap_block, label));
    programs->skeleton->rodata->heap_settings = settings;
}

int heap_maps_start(const struct programs *programs) {
    int status = 0;
    for (uint64_t key = 0; !status && key < HEAP_MAX_ALLOCATORS; key++)
        status = map_put(FD_OF(programs, heap_sites), &key, &(struct heap_site){0});
    return status;
}

struct heap_shared *heap_maps_shared(const struct programs *programs) {
    return &programs->skeleton->bss->heap_shared;
}

struct heap_counts heap_maps_counts(const struct programs *programs, uint32_t allocator) {
    int cpus = libbpf_num_possible_cpus();
    struct heap_counts sum = {0}, each[MAX(cpus, 1)];
    if (cpus < 1 || map_get(FD_OF(programs, heap_counts), &allocator, each) != 0)
        return sum;
    for (int cpu = 0; cpu < cpus; cpu++)
        add_words(&sum, &each[cpu], sizeof sum);
    return sum;
}

int heap_maps_each_site(const struct programs *programs, map_visit_fn *visit, void *context) {
    return map_each(FD_OF(programs, heap_sites), visit, context);
}

int heap_maps_each_function(const struct programs *programs, map_visit_fn *visit, void *context) {
    return map_each(FD_OF(programs, heap_inside), visit, context);
}

static bool is_any(const void *key, const void *value, void *context) {
    (void)key, (void)value, (void)context;
    return true;
}

int heap_maps_clear_functions(const struct programs *programs) {
    return map_delete_if(FD_OF(programs, heap_inside), is_any, NULL);
}

int heap_maps_delete_blocks(const struct programs *programs, map_visit_fn *is_dead, void *context) {
    return map_delete_if(FD_OF(programs, heap_blocks), is_dead, context);
}

int heap_maps_each_part(const struct programs *programs, map_visit_fn *visit, void *context) {
    return map_each(FD_OF(programs, heap_parts), visit, context);
}

int heap_maps_get_part(const struct programs *programs, uint64_t key, struct heap_part *part) {
    return map_get(FD_OF(programs, heap_parts), &key, part);
}

int heap_maps_get_link(const struct programs *programs, uint64_t key, struct heap_link *link) {
    return map_get(FD_OF(programs, heap_links), &key, link);
}

int heap_maps_get_name(const struct programs *programs, uint64_t key, const struct heap_part *part,
                       struct category *name) {
    if (part->is_label)
        return map_get(FD_OF(programs, heap_label_names), &key, name);
    struct category_key category = {part->value, EPOCH_ROW(part->epoch, part->row)};
    return map_get(programs->maps[MAP_CATEGORIES], &category, name);
}

static bool is_old_category(const void *key, const void *value, void *epoch) {
    (void)key;
    const struct heap_part *part = value;
    return part->row && !part->is_label && part->epoch != *(uint32_t *)epoch;
}

static bool is_old_link(const void *key, const void *value, void *epoch) {
    (void)key;
    const struct heap_link *link = value;
    return link->part && link->epoch != *(uint32_t *)epoch;
}

int heap_maps_delete_old_categories(const struct programs *programs) {
    uint32_t epoch = programs->control->epoch;
    return map_delete_if(FD_OF(programs, heap_links), is_old_link, &epoch)
               ?: map_delete_if(FD_OF(programs, heap_parts), is_old_category, &epoch);
}
