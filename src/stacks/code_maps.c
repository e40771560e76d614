#include "stacks/code_maps.h"

struct code_map {
    uint32_t id;
    size_t users;
    LIST(struct unwind_mapping) mappings; // By address; the key of the table.
    UT_hash_handle hh;
};

static void code_map_free(struct code_map *map) {
    list_free(&map->mappings);
    free(map);
}

void code_maps_clear(struct code_maps *maps) {
    table_free(maps->table, code_map_free);
    table_free(maps->users, free);
}

static bool add_mapping(struct code_maps *maps, const struct loaded_object *loaded,
                        struct code_map *map) {
    const struct numbered_object *numbered = objects_add(maps->objects, loaded->object);
    return !numbered || list_push(&map->mappings, (struct unwind_mapping){
                                                      .start = loaded->start.value,
                                                      .end = loaded->end.value,
                                                      .bias = loaded->bias,
                                                      .first_row = numbered->first_row,
                                                      .object = numbered->number,
                                                      .rows = numbered->rows,
                                                      .inode = object_facts(loaded->object)->inode,
                                                  });
}

static bool list_mappings(struct code_maps *maps, const struct address_space *space,
                          struct code_map *map) {
    list_each (loaded, &space->objects)
        if (!add_mapping(maps, loaded, map))
            return false;
    list_each (loaded, &space->copies)
        if (!add_mapping(maps, loaded, map))
            return false;
    list_sort(&map->mappings, compare_addresses);
    return true;
}

static void publish(struct code_maps *maps, struct code_map *map) {
    map->id = ++maps->last_id;
    for (uint32_t i = 0; i < map->mappings.count; i++) {
        if (i >> UNWIND_MAPPING_BITS ||
            !stack_map_put(maps->objects->programs, STACK_MAP_MAPPINGS,
                           &(struct unwind_key){map->id, i}, &map->mappings.items[i])) {
            maps->refusals++;
            return;
        }
    }
}

// NULL when out of memory.
static struct code_map *acquire(struct code_maps *maps, const struct address_space *space) {
    struct code_map *map = calloc(1, sizeof *map), *same = NULL;
    if (!map)
        return NULL;
    if (list_mappings(maps, space, map)) {
        const void *key = map->mappings.count ? (void *)map->mappings.items : "";
        size_t size = map->mappings.count * sizeof *map->mappings.items;
        HASH_FIND(hh, maps->table, key, size, same);
        if (!same) {
            HASH_ADD_KEYPTR(hh, maps->table, key, size, map);
            same = table_added(map) ? map : NULL;
        }
    }
    if (same == map)
        publish(maps, map);
    else
        code_map_free(map);
    if (same)
        same->users++;
    return same;
}

static void release(struct code_maps *maps, struct code_map *map) {
    if (!map || --map->users)
        return;
    for (uint32_t i = 0; i < map->mappings.count; i++)
        stack_map_delete(maps->objects->programs, STACK_MAP_MAPPINGS,
                         &(struct unwind_key){map->id, i});
    HASH_DEL(maps->table, map);
    code_map_free(map);
}

static void retire(struct code_maps *maps, const struct code_map_user *user) {
    struct code_map_user *oldest = &maps->retired[maps->retirements++ % RETIRED_CODE_MAPS];
    release(maps, oldest->map);
    *oldest = (struct code_map_user){.pid = user->pid, .map = user->map};
}

bool code_maps_put(struct code_maps *maps, const struct address_space *space) {
    int pid = space->process.pid;
    struct code_map_user *user = table_find_or_add(maps->users, pid, pid);
    struct code_map *present = user ? acquire(maps, space) : NULL;
    if (!present)
        return false;
    if (user->map == present)
        present->users--;
    else if (user->map)
        retire(maps, user);
    user->map = present;
    maps->refusals +=
        !stack_map_put(maps->objects->programs, STACK_MAP_PROCESSES, &pid,
                       &(struct unwind_process){space->process.code_pages, present->id, 0});
    return true;
}

void code_maps_remove(struct code_maps *maps, int pid) {
    struct code_map_user *user;
    HASH_FIND_INT(maps->users, &pid, user);
    if (!user)
        return;
    stack_map_delete(maps->objects->programs, STACK_MAP_PROCESSES, &pid);
    retire(maps, user);
    HASH_DEL(maps->users, user);
    free(user);
}

const struct unwind_mapping *code_maps_find(const struct code_maps *maps, int pid,
                                            uint64_t address) {
    const struct code_map_user *user;
    HASH_FIND_INT(maps->users, &pid, user);
    for (size_t age = 1; !user && age <= RETIRED_CODE_MAPS && age <= maps->retirements; age++) {
        const struct code_map_user *retired =
            &maps->retired[(maps->retirements - age) % RETIRED_CODE_MAPS];
        user = retired->pid == pid ? retired : NULL;
    }
    if (user && user->map)
        list_each (mapping, &user->map->mappings)
            if (mapping->start <= address && address < mapping->end)
                return mapping;
    return NULL;
}
