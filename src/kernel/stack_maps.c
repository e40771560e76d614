#include "kernel/stack_maps.h"

#include <errno.h>
#include <sched.h>

#include "kernel/map.h"
#include "kernel/skeleton.h"

enum { CHUNKS_PER_STACK = 4, PUT_ATTEMPTS = 16 };

static struct bpf_map *map_of(const struct programs *programs, enum stack_map map) {
    __auto_type maps = &programs->skeleton->maps;
    struct bpf_map *all[] = {
        [STACK_MAP_PROCESSES] = maps->unwind_spaces, [STACK_MAP_MAPPINGS] = maps->unwind_mappings,
        [STACK_MAP_PAGES] = maps->unwind_pages,      [STACK_MAP_FILES] = maps->unwind_files,
        [STACK_MAP_UNREAD] = maps->unwind_unread,    [STACK_MAP_CHUNKS] = maps->stack_chunks};
    return all[map];
}

void stack_maps_configure(struct programs *programs, uint32_t max_stacks) {
    __auto_type maps = &programs->skeleton->maps;
    struct bpf_map *inner[] = {maps->unwind_cache,       maps->python_names,
                               maps->python_name_index,  maps->python_thread_cache,
                               maps->python_frame_cache, maps->thread_python_walks,
                               maps->cpu_python_walks,   maps->copy_python_walks};
    for (size_t i = 0; i < sizeof inner / sizeof(struct bpf_map *); i++)
        bpf_map__set_autocreate(inner[i], max_stacks > 0);
    for (enum stack_map map = 0; map <= STACK_MAP_CHUNKS; map++)
        bpf_map__set_autocreate(map_of(programs, map), max_stacks > 0);
    bpf_map__set_max_entries(map_of(programs, STACK_MAP_CHUNKS), max_stacks * CHUNKS_PER_STACK);
}

// A map that allocates on demand draws on a small reserve that an interrupt refills.
bool stack_map_put(const struct programs *programs, enum stack_map map, const void *key,
                   const void *value) {
    int fd = bpf_map__fd(map_of(programs, map)), status = map_put(fd, key, value);
    for (int i = 1; i < PUT_ATTEMPTS && (status == -ENOMEM || status == -EBUSY); i++) {
        sched_yield();
        status = map_put(fd, key, value);
    }
    return status == 0;
}

bool stack_map_get(const struct programs *programs, enum stack_map map, const void *key,
                   void *value) {
    return map_get(bpf_map__fd(map_of(programs, map)), key, value) == 0;
}

void stack_map_delete(const struct programs *programs, enum stack_map map, const void *key) {
    map_delete(bpf_map__fd(map_of(programs, map)), key);
}

int stack_map_each(const struct programs *programs, enum stack_map map, map_visit_fn *visit,
                   void *context) {
    return map_each(bpf_map__fd(map_of(programs, map)), visit, context);
}
