// Rust's global allocator. The compiler makes four functions for it, which call the methods of the
// program's GlobalAlloc, and may inline either kind into the crate that names the allocator.
#include <string.h>

#include "analysis/routine.h"
#include "arch/forwarding.h"
#include "base/text.h"
#include "binary/lines.h"
#include "binary/linking.h"
#include "binary/names.h"
#include "feature/heap/allocators.h"
#include "feature/heap/allocators_known.h"

enum { WRAPPER_BYTES = 160, WRAPPER_DEPTH = 4, INLINABLE_BYTES = 256, EMPTY_FUNCTION_BYTES = 8 };

static const struct named_role shims[] = {
    {"__rust_alloc", {.kind = HEAP_ALLOCATE, .size = 1}},
    {"__rust_alloc_zeroed", {.kind = HEAP_ALLOCATE, .size = 1}},
    {"__rust_realloc", {.kind = HEAP_REALLOCATE, .pointer = 1, .size = 4}},
    {"__rust_dealloc", {.kind = HEAP_FREE, .pointer = 1}},
};

// Recent compilers mangle these names, as items of a crate `__rustc`.
static const struct symbol *find_shim(struct object *object, const char *name) {
    const struct symbol *plain = object_symbol_named(object, name);
    struct symbols symbols = object_symbols(object);
    for (size_t i = 0; !plain && i < symbols.count; i++) {
        const char *raw_name = symbols.items[i].raw_name;
        const char *crate = text_starts_with(raw_name, "_RNvC") ? strstr(raw_name, "7___rustc") : 0;
        if (crate && strlen(crate) > strlen(name) &&
            strcmp(crate + strlen(crate) - strlen(name), name) == 0)
            return &symbols.items[i];
    }
    return plain;
}

bool allocators_has_rust(struct object *object) {
    return find_shim(object, shims[0].name);
}

static struct code_location target_of(const struct address_space *space, struct object *object,
                                      elf_address address, bool through_slot) {
    return through_slot ? space_resolve_slot(space, object, address)
                        : (struct code_location){object, address};
}

static bool is_known(struct code_location location) {
    struct symbols aliases = object_aliases_at(location.object, location.address);
    list_each (alias, &aliases)
        if (is_known_allocator_function(alias->raw_name))
            return true;
    return false;
}

// Whether only short functions lie between this one and a known allocator, which then sees the
// same blocks. A longer one may cut them from large pieces.
// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
static bool wraps_known(struct routines *routines, const struct address_space *space,
                        struct code_location function, unsigned depth) {
    const struct symbol *symbol = object_symbol_at(function.object, function.address);
    if (is_known(function))
        return true;
    const struct routine *routine = depth && symbol && symbol->size <= WRAPPER_BYTES
                                        ? routine_at(routines, function.object, function.address)
                                        : NULL;
    for (size_t i = 0; routine && i < routine->callees.count; i++) {
        struct callee callee = routine->callees.items[i];
        const struct slot *slot =
            callee.through_slot ? object_slot_at(function.object, callee.address) : NULL;
        if (slot && slot->symbol && is_known_allocator_function(slot->symbol))
            return true;
        struct code_location next =
            target_of(space, function.object, callee.address, callee.through_slot);
        if (!callee.final && next.object && wraps_known(routines, space, next, depth - 1))
            return true;
    }
    return false;
}

static void add(struct rust_allocator *found, const struct symbol *symbol, union heap_role role) {
    found->functions[found->count].symbol = symbol;
    found->functions[found->count++].role = role;
}

// Inlined copies of a shim call the same method, whose unused parameters may have been dropped.
// Returns whether the shim does no more than that.
static bool add_method(const struct address_space *space, struct object *object,
                       const struct symbol *shim, union heap_role role,
                       struct rust_allocator *found) {
    struct forwarding forwarding;
    if (!find_forwarding(object, shim->address, &forwarding))
        return false;
    const struct instruction *call = &forwarding.call;
    struct code_location location = target_of(
        space, object, call->target, call->flow == FLOW_CALL_SLOT || call->flow == FLOW_JUMP_SLOT);
    const struct symbol *method =
        location.object == object ? object_symbol_at(object, location.address) : NULL;
    union heap_role moved = role;
    moved.size = forwarding.arguments[role.size];
    moved.pointer = forwarding.arguments[role.pointer];
    if (!method || method->address != location.address ||
        !strstr(method->raw_name, "GlobalAlloc") || !moved.size != !role.size ||
        !moved.pointer != !role.pointer)
        return false;
    // By default the other methods begin by calling this one, with arguments of their own.
    for (size_t i = 0; i < found->count; i++)
        if (found->functions[i].symbol == method)
            return true;
    add(found, method, moved);
    return true;
}

// A linker may have folded it with every other function that does nothing.
static bool is_shared_and_empty(struct object *object, const struct symbol *shim) {
    return shim->size <= EMPTY_FUNCTION_BYTES && object_aliases_at(object, shim->address).count > 1;
}

// Only the compilers that mangle its name put a shim in the allocator's own crate. Their DWARF may
// say nothing of a copy, so a short one is suspect too.
static bool may_be_inlined(struct object *object, const struct symbol *shim) {
    return (name_is_mangled(shim->raw_name) && shim->size <= INLINABLE_BYTES) ||
           object_inlined_copies_named(object, shims[0].name) > 0;
}

bool allocators_find_rust(const struct address_space *space, struct object *object,
                          struct rust_allocator *found) {
    *found = (struct rust_allocator){0};
    const struct symbol *first = find_shim(object, shims[0].name);
    if (!first)
        return true;
    struct routines *routines = routines_new();
    if (!routines)
        return false;
    bool wraps =
        wraps_known(routines, space, (struct code_location){object, first->address}, WRAPPER_DEPTH);
    routines_free(routines);
    for (size_t i = 0; !wraps && i < COUNT_OF(shims); i++) {
        const struct symbol *shim = find_shim(object, shims[i].name);
        if (!shim || is_shared_and_empty(object, shim))
            continue;
        bool forwards = add_method(space, object, shim, shims[i].role, found);
        add(found, shim, shims[i].role);
        if (shim == first && !forwards)
            found->may_be_inlined = may_be_inlined(object, shim);
    }
    return true;
}
