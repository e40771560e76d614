// Finds the functions that hand out memory: the usual ones by their names, pools as described.
#ifndef EBPROF_FEATURE_HEAP_ALLOCATORS_H
#define EBPROF_FEATURE_HEAP_ALLOCATORS_H

#include "base/heap_role.h"
#include "binary/symbols.h"
#include "select/select.h"
#include "session/catalog.h"

struct pool_function {
    struct patterns patterns;
    union heap_role role;
    struct fetch_rule *rules[ALLOCATOR_USES]; // As in struct want.
    bool matched;
};

// Starts as zeros.
struct allocators {
    LIST(char *) pool_names; // Of the allocators from HEAP_FIRST_POOL on.
    LIST(struct pool_function) pool_functions;
    uint32_t found; // Bit N is set once a function of allocator N has been found.
};

// Adds the pool of one --allocator argument.
int allocators_add_pool(struct allocators *allocators, const char *text,
                        struct ebprof_error *error);
void allocators_clear(struct allocators *allocators);

const char *allocator_name(const struct allocators *allocators, unsigned allocator);

struct allocator_function {
    struct selected function;
    union heap_role role;
    unsigned arguments; // Bit N is set when argument N + 1 is needed at entry.
    bool needs_result;
    const struct pool_function *pool; // NULL for a known allocator's.
};
struct allocator_functions {
    struct allocator_function *items;
    size_t count;
    bool may_be_inlined; // Some calls of Rust's allocator may pass none of them.
};

// Appends those of one object of the image, once for each address.
int allocators_find(struct allocators *allocators, const struct address_space *space,
                    struct object *object, struct allocator_functions *found,
                    struct ebprof_error *error);
void allocator_functions_free(struct allocator_functions *found);

// Fails if a pool's function has been found in none of the objects searched.
int allocators_check_pools(const struct allocators *allocators,
                           const struct address_space *const *spaces, size_t count,
                           struct ebprof_error *error);

// Whether a function is sure never to reach malloc, free or their kin, but to throw.
struct routines;
bool allocators_stands_alone(struct routines *routines, const struct address_space *space,
                             struct code_location function);

// The functions of Rust's global allocator, unless it only wraps one that is known. False when out
// of memory.
struct rust_allocator {
    struct {
        const struct symbol *symbol;
        union heap_role role;
    } functions[8];
    size_t count;
    bool may_be_inlined;
};
bool allocators_find_rust(const struct address_space *space, struct object *object,
                          struct rust_allocator *found);
bool allocators_has_rust(struct object *object);

// Whether the process may still be waiting for its loader to bring its libraries.
bool allocators_may_arrive(const struct address_space *space);

// Whether the heap of this process can be seen. If not, `why` says so for the user.
enum heap_visibility { HEAP_VISIBLE, HEAP_PARTLY_VISIBLE, HEAP_INVISIBLE };
enum heap_visibility allocators_visibility(const struct address_space *space,
                                           struct ebprof_error *why);

// Whether it is in a C library or an allocator library, whose calls of mmap are not the program's.
bool allocators_is_runtime(struct code_location location);

#endif
