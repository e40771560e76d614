// Where calls through the global offset table lead.
#include "binary/linking.h"
#include "target/address_space.h"

struct run_address image_bound_value(const struct image *image, const struct loaded_object *loaded,
                                     elf_address slot) {
    struct run_address value, unbound = {0};
    if (!process_read_memory(&image->process, (struct run_address){slot + loaded->bias},
                             &value.value, sizeof value.value))
        return unbound;
    // Before relocation a slot holds what the file does, and until its first call a PLT address.
    uint64_t in_file = 0;
    object_read(loaded->object, slot, &in_file, sizeof in_file);
    if (value.value == in_file)
        return unbound;
    struct place place = image_locate(image, value);
    if (place.object)
        return object_in_plt(place.object, place.address) ? unbound : value;
    const struct process *process = &image->process;
    bool in_vdso =
        process->vdso_start.value <= value.value && value.value < process->vdso_end.value;
    return in_vdso ? value : unbound;
}

// Whether a library that came later shares its symbols cannot be seen from outside, so a name that
// two of them define is unknown.
static struct place look_up(const struct image *image, const char *name, bool *ifunc) {
    struct place found = {0};
    for (size_t i = 0; i < image->objects.count; i++) {
        struct object *object = image->objects.items[i].object;
        const struct symbol *symbol = object_symbol_named(object, name);
        if (!symbol || !symbol->exported)
            continue;
        if (found.object)
            return (struct place){0};
        found = (struct place){object, symbol->address};
        *ifunc = symbol->ifunc;
        if (i < image->startup_count)
            break;
    }
    return found;
}

struct place image_resolve_slot(const struct image *image, struct object *object,
                                elf_address slot) {
    const struct loaded_object *loaded = image_find_object(image, object);
    const struct slot *relocation = object_slot_at(object, slot);
    if (!relocation)
        return (struct place){0};
    struct run_address value = {0};
    if (loaded)
        value = image_bound_value(image, loaded, slot);
    if (value.value)
        return image_locate(image, value);

    bool ifunc = relocation->ifunc;
    struct place place = {relocation->target ? object : NULL, relocation->target};
    if (relocation->symbol)
        place = look_up(image, relocation->symbol, &ifunc);
    return place.object && ifunc ? image_resolve_ifunc(image, place) : place;
}
