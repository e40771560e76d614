#include "analysis/unwinders.h"

#include <errno.h>

#include "analysis/traits.h"
#include "binary/symbols.h"

static const char *const raisers[] = {"_Unwind_RaiseException", "_Unwind_ForcedUnwind",
                                      "runtime.gopanic",        "runtime.sigpanic",
                                      "runtime.Goexit",         NULL};

static bool add_named(struct object *object, const char *const *names, struct unwinders *found) {
    for (; *names; names++) {
        const struct symbol *symbol = object_symbol_named(object, *names);
        if (symbol && !list_push(found, (struct code_location){object, symbol->address}))
            return false;
    }
    return true;
}

bool unwinders_find(const struct address_space *space, struct unwinders *found) {
    bool whole = true, uses_longjmp = false;
    list_each (loaded, &space->objects)
        uses_longjmp |= !is_c_library(loaded->object) && object_uses_any(loaded->object, longjmps);
    list_each (loaded, &space->objects)
        whole = whole && add_named(loaded->object, raisers, found) &&
                (!uses_longjmp || add_named(loaded->object, longjmps, found));
    return whole;
}

// Any other way must load SP. Go's runtime does that too, but leaves no call of a goroutine by it.
int unwinders_are_all_known(struct routines *routines, const struct address_space *space,
                            const struct process_traits *traits, uint64_t deadline_ns) {
    if (traits->switches_stacks || space->process.generated_code || space->unreadable.count ||
        space->copies.count)
        return 0;
    list_each (loaded, &space->objects) {
        if (object_facts(loaded->object)->go &&
            !object_symbol_named(loaded->object, "runtime.gopanic"))
            return 0;
        if (object_facts(loaded->object)->go || is_system_library(loaded->object))
            continue;
        if (!routines_prepare(routines, loaded->object, deadline_ns))
            return -EAGAIN;
        if (object_switches_stacks(routines, loaded->object))
            return 0;
    }
    return 1;
}
