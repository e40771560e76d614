// Where calls through the global offset table lead.
#include "binary/linking.h"
#include "target/address_space.h"

struct run_address space_bound_value(const struct address_space *space,
                                     const struct loaded_object *loaded, elf_address slot) {
    struct run_address value, unbound = {0};
    if (!process_read_memory(&space->process, (struct run_address){slot + loaded->bias},
                             &value.value, sizeof value.value))
        return unbound;
    // Before relocation a slot holds what the file does, and until its first call a PLT address.
    uint64_t in_file = 0;
    object_read(loaded->object, slot, &in_file, sizeof in_file);
    if (value.value == in_file)
        return unbound;
    struct code_location location = space_locate(space, value);
    if (location.object)
        return object_in_plt(location.object, location.address) ? unbound : value;
    const struct process *process = &space->process;
    bool in_vdso =
        process->vdso_start.value <= value.value && value.value < process->vdso_end.value;
    return in_vdso ? value : unbound;
}

// Whether a library that came later shares its symbols cannot be seen from outside, so a name that
// two of them define is unknown.
static struct code_location look_up(const struct address_space *space, const char *name,
                                    bool *ifunc) {
    struct code_location found = {0};
    for (size_t i = 0; i < space->objects.count; i++) {
        struct object *object = space->objects.items[i].object;
        const struct symbol *symbol = object_symbol_named(object, name);
        if (!symbol || !symbol->exported)
            continue;
        if (found.object)
            return (struct code_location){0};
        found = (struct code_location){object, symbol->address};
        *ifunc = symbol->ifunc;
        if (i < space->startup_count)
            break;
    }
    return found;
}

struct code_location space_resolve_slot(const struct address_space *space, struct object *object,
                                        elf_address slot) {
    const struct loaded_object *loaded = space_find_object(space, object);
    const struct slot *relocation = object_slot_at(object, slot);
    if (!relocation)
        return (struct code_location){0};
    struct run_address value = {0};
    if (loaded)
        value = space_bound_value(space, loaded, slot);
    if (value.value)
        return space_locate(space, value);

    bool ifunc = relocation->ifunc;
    struct code_location location = {relocation->target ? object : NULL, relocation->target};
    if (relocation->symbol)
        location = look_up(space, relocation->symbol, &ifunc);
    return location.object && ifunc ? space_resolve_ifunc(space, location) : location;
}
