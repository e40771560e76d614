// Whether an operator new or delete leaves its work to the C allocator.
#include <string.h>

#include "analysis/routine.h"
#include "base/text.h"
#include "binary/linking.h"
#include "feature/heap/allocators.h"

enum { MOST_FUNCTIONS = 64 };

struct reach {
    const struct image *image;
    struct place places[MOST_FUNCTIONS];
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
    struct place place = callee->through_slot
                             ? image_resolve_slot(reach->image, object, callee->address)
                             : (struct place){object, callee->address};
    for (size_t i = 0; i < reach->count; i++)
        if (reach->places[i].object == place.object && reach->places[i].address == place.address)
            return true;
    if (!place.object || reach->count == MOST_FUNCTIONS)
        return false;
    // The C library's other functions, such as those for locks, hand out no blocks.
    if (place.object == object || !allocators_is_runtime(place))
        reach->places[reach->count++] = place;
    return true;
}

bool allocators_stands_alone(struct routines *routines, const struct image *image,
                             struct place function) {
    struct reach reach = {image, {function}, 1};
    for (size_t i = 0; i < reach.count; i++) {
        struct place place = reach.places[i];
        const struct routine *routine = routine_at(routines, place.object, place.address);
        if (!routine || (routine->traits & (TRAIT_INDIRECT | TRAIT_UNREADABLE)))
            return false;
        list_each (callee, &routine->callees)
            if (!add_callee(&reach, place.object, callee))
                return false;
    }
    return true;
}
