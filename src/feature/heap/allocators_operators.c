// Whether an operator new or delete leaves its work to the C allocator.
#include <string.h>

#include "analysis/routine.h"
#include "base/text.h"
#include "binary/linking.h"
#include "feature/heap/allocators.h"

enum { MOST_FUNCTIONS = 64 };

struct reach {
    const struct address_space *space;
    struct code_location locations[MOST_FUNCTIONS];
    size_t count;
};

static bool names_c_allocator(const char *name) {
    static const char *const parts[] = {"malloc",   "calloc",        "realloc", "allocx",
                                        "memalign", "aligned_alloc", "free"};
    // The parts may stand in a C++ name by chance, and what that function calls will tell.
    for (size_t i = 0; !text_starts_with(name, "_Z") && i < COUNT_OF(parts); i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

// False if the callee is the C allocator's, or if there is no telling.
static bool add_callee(struct reach *reach, struct object *object, const struct callee *callee) {
    const struct slot *slot = callee->through_slot ? object_slot_at(object, callee->address) : NULL;
    const struct symbol *symbol = slot ? NULL : object_symbol_at(object, callee->address);
    const char *name = slot ? slot->symbol : symbol ? symbol->raw_name : NULL;
    // The exception that it throws comes from malloc, but is not its block.
    if (callee->final ||
        (name && (text_starts_with(name, "__cxa_") || !strcmp(name, "_Unwind_Resume"))))
        return true;
    if (name && names_c_allocator(name))
        return false;
    struct code_location location = callee->through_slot
                                        ? space_resolve_slot(reach->space, object, callee->address)
                                        : (struct code_location){object, callee->address};
    for (size_t i = 0; i < reach->count; i++)
        if (reach->locations[i].object == location.object &&
            reach->locations[i].address == location.address)
            return true;
    if (!location.object || reach->count == MOST_FUNCTIONS)
        return false;
    // The C library's other functions, such as those for locks, hand out no blocks.
    if (location.object == object || !allocators_is_runtime(location))
        reach->locations[reach->count++] = location;
    return true;
}

bool allocators_stands_alone(struct routines *routines, const struct address_space *space,
                             struct code_location function) {
    struct reach reach = {space, {function}, 1};
    for (size_t i = 0; i < reach.count; i++) {
        struct code_location location = reach.locations[i];
        const struct routine *routine = routine_at(routines, location.object, location.address);
        if (!routine || (routine->traits & (TRAIT_INDIRECT | TRAIT_UNREADABLE)))
            return false;
        list_each (callee, &routine->callees)
            if (!add_callee(&reach, location.object, callee))
                return false;
    }
    return true;
}
