#include "feature/tuning/callers.h"

#include "base/counter.h"
#include "kernel/programs.h"

struct reading {
    const struct session *session;
    struct specs specs; // By the identity of their entries.
    struct callers_seen *callers;
};

static int by_identity(const void *left, const void *right) {
    const struct probe_spec *const *a = left, *const *b = right;
    return ORDER_OF((*a)->entry_identity, (*b)->entry_identity);
}

static int by_row(const void *left, const void *right) {
    const struct caller *a = left, *b = right;
    return ORDER_OF(a->spec->row, b->spec->row);
}

// A key has only a distance, which leads to another object in only some processes' layouts.
static bool add_caller(const struct reading *reading, struct caller caller, int64_t distance) {
    struct object *object = caller.spec->location.object;
    elf_address address = caller.spec->entry_address + (uint64_t)distance;
    size_t first = reading->callers->count;
    if (object_extent_at(object, address - 1)) {
        caller.return_address = (struct code_location){object, address};
        return list_push(reading->callers, caller);
    }
    each_target (target, reading->session->targets) {
        const struct loaded_object *loaded =
            target->space ? space_find_object(target->space, object) : NULL;
        struct code_location found =
            loaded ? space_locate(target->space, (struct run_address){address + loaded->bias})
                   : (struct code_location){0};
        if (!found.object || (found.object == caller.return_address.object &&
                              found.address == caller.return_address.address))
            continue;
        caller.return_address = found;
        if (!list_push(reading->callers, caller))
            return false;
    }
    return reading->callers->count != first || list_push(reading->callers, caller);
}

static bool read_site(const void *key, const void *value, void *context) {
    const struct reading *reading = context;
    const struct return_site_key *where = key;
    const struct return_site *site = value;
    if (!(where->identity & IDENTITY_OF_ENTRY) || site->state == RETURN_SITE_WATCHED)
        return true;
    const struct probe_spec *sought =
        &(struct probe_spec){.entry_identity = (uint32_t)where->identity};
    struct probe_spec **spec = bsearch(&sought, reading->specs.items, reading->specs.count,
                                       sizeof(struct probe_spec *), by_identity);
    return !spec ||
           add_caller(reading, (struct caller){*spec, .calls = site->calls}, where->distance);
}

bool callers_read(const struct session *session, const bool *wanted, struct callers_seen *callers) {
    struct reading reading = {session, .callers = callers};
    bool whole = catalog_list_specs(session->catalog, &reading.specs);
    size_t count = reading.specs.count;
    reading.specs.count = 0;
    for (size_t i = 0; i < count; i++)
        if (wanted[reading.specs.items[i]->row] && reading.specs.items[i]->is_movable)
            reading.specs.items[reading.specs.count++] = reading.specs.items[i];
    list_sort(&reading.specs, by_identity);
    whole = whole && (!reading.specs.count ||
                      programs_each(session->programs, MAP_RETURN_SITES, read_site, &reading) == 0);
    list_sort(callers, by_row);
    list_free(&reading.specs);
    return whole;
}
