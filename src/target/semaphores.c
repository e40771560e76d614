#include "target/semaphores.h"

#include <fcntl.h>

#include "binary/usdt.h"
#include "target/live_memory.h"

static bool is_found(const struct memory *memory, const struct loaded_object *loaded,
                     const struct usdt_probe *probe) {
    list_each (region, &memory->regions) {
        const struct mapping *mapping = &region->mapping;
        uint64_t within = probe->semaphore_offset.value - mapping->offset.value;
        if (region->writable && mapping->inode == loaded->inode &&
            within < mapping->end.value - mapping->start.value)
            return mapping->start.value + within == probe->semaphore + loaded->bias;
    }
    return false;
}

static bool are_all_found(const struct address_space *space, struct object *object) {
    const struct loaded_object *loaded = space_find_object(space, object);
    struct memory memory;
    if (!loaded || !space->process.pid || memory_open(space->process.pid, O_RDONLY, &memory) < 0)
        return false;
    bool found = true;
    struct usdt_probes probes = object_usdt_probes(object);
    list_each (probe, &probes)
        found = found && (!probe->is_mapped_twice || is_found(&memory, loaded, probe));
    memory_close(&memory);
    return found;
}

void semaphores_screen(const struct address_space *space, struct object *object,
                       bool in_new_processes) {
    if (object_maps_semaphores_twice(object) && (in_new_processes || !are_all_found(space, object)))
        object_refuse_semaphores_mapped_twice(
            object,
            "the kernel would miss its semaphore while the file is being loaded; attach with "
            "-p alone once it is, or link it with -z separate-loadable-segments");
}
