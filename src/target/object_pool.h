// The life of pooled objects. Opening them by path is in address_space.h.
#ifndef EBPROF_TARGET_OBJECT_POOL_H
#define EBPROF_TARGET_OBJECT_POOL_H

#include "target/address_space.h"

// Fails with -ENOEXEC, and sets `*foreign`, for a file that is not ELF at all.
int object_pool_open_mapping(struct object_pool *pool, const struct process *process,
                             const struct mapping *mapping, struct object **object, bool *foreign,
                             struct ebprof_error *error);

// Notes that the objects of an address space, which may be NULL, are in use in this round.
void object_pool_mark(struct object_pool *pool, const struct address_space *space);

struct idle_object {
    struct object *object;
    unsigned rounds; // In a row.
    bool deleted;
};
struct idle_objects {
    struct idle_object *items;
    size_t count;
};

// Ends a round, and appends the objects that it has not marked. False when out of memory.
bool object_pool_list_idle(struct object_pool *pool, struct idle_objects *idle);

// No address space may have it any more.
void object_pool_close(struct object_pool *pool, struct object *object);

#endif
