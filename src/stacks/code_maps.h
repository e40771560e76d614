// Tells the unwinder where each process has its objects. Processes with the same layout, such as
// forked workers, share one code map.
#ifndef EBPROF_STACKS_CODE_MAPS_H
#define EBPROF_STACKS_CODE_MAPS_H

#include "stacks/objects.h"
#include "target/address_space.h"

// A child that has not been read may still use its parent's last map, and a stack with run
// addresses is read after its process has gone. So this many are kept beyond their use.
enum { RETIRED_CODE_MAPS = 64 };

struct code_map_user {
    int pid;
    struct code_map *map;
    UT_hash_handle hh;
};

// Starts as zeros, but for the objects.
struct code_maps {
    struct numbered_objects *objects;
    struct code_map *table;
    struct code_map_user *users, retired[RETIRED_CODE_MAPS];
    size_t retirements;
    uint32_t last_id;
    uint64_t refusals; // Those that found no room.
};

// False when out of memory.
bool code_maps_put(struct code_maps *maps, const struct address_space *space);
void code_maps_remove(struct code_maps *maps, int pid);
void code_maps_clear(struct code_maps *maps);

// The mapping that holds an address in a process that lives, or lived lately; or NULL.
const struct unwind_mapping *code_maps_find(const struct code_maps *maps, int pid,
                                            uint64_t address);

#endif
