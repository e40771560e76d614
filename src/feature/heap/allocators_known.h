// The functions of well-known allocators, by name.
#ifndef EBPROF_FEATURE_HEAP_ALLOCATORS_KNOWN_H
#define EBPROF_FEATURE_HEAP_ALLOCATORS_KNOWN_H

#include <stdbool.h>

#include "base/heap_role.h"

// A table ends with a NULL name. Of several names at one address, the first is shown.
struct named_role {
    const char *name;
    union heap_role role;
};

extern const struct named_role c_functions[], mapping_functions[];

// An allocator whose functions have a prefix: those of `c_functions`, and its own.
struct family {
    const char *prefix;
    unsigned allocator;
    // An object holds it if it has `free` and one of these; without any, if it has malloc's kin.
    const char *const *signs;
    const struct named_role *own;        // May be NULL.
    const struct named_role *unprefixed; // The same.
};
extern const struct family families[]; // Ends with a NULL prefix.

// Whether some family, or the C library, has an allocator function of this name.
bool is_known_allocator_function(const char *raw_name);

#endif
