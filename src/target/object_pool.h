// What images need of the pool, beyond image.h.
#ifndef EBPROF_TARGET_OBJECT_POOL_H
#define EBPROF_TARGET_OBJECT_POOL_H

#include "target/address_space.h"

// Fails with -ENOEXEC, and sets `*foreign`, for a file that is not ELF at all.
int object_pool_open_mapping(struct object_pool *pool, const struct process *process,
                             const struct mapping *mapping, struct object **object, bool *foreign,
                             struct ebprof_error *error);

#endif
