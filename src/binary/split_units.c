// -gsplit-dwarf leaves only a unit's skeleton and lines in the program, and the rest in a .dwo
// file.
#include <dwarf.h>
#include <limits.h>

#include "base/table.h"
#include "base/text.h"
#include "binary/private.h"
#include "binary/source.h"

struct split_unit {
    const void *skeleton;
    bool was_sought;
    struct dwarf_image image;
    Dwarf_Die die;
    Dwarf_Addr base; // Of its lists. Without the skeleton, libdw takes it for 0.
    UT_hash_handle hh, by_dwarf;
};

static const char *text_of(Dwarf_Die *die, unsigned name, unsigned old_name) {
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr(die, name, &attribute)
                                            ?: dwarf_attr(die, old_name, &attribute));
    return text && strnlen(text, PATH_MAX) < PATH_MAX ? text : NULL;
}

static uint64_t base_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word base = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &base) == 0 ? base : 0;
}

static uint64_t id_of(Dwarf_CU *unit, uint8_t wanted_type) {
    uint8_t type = 0;
    uint64_t id = 0;
    return dwarf_cu_info(unit, NULL, &type, NULL, NULL, &id, NULL, NULL) == 0 && type == wanted_type
               ? id
               : 0;
}

static bool find_unit(struct split_unit *split, uint64_t id) {
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(split->image.dwarf, unit, &unit, NULL, NULL, &split->die, NULL) == 0;)
        if (id && id_of(unit, DW_UT_split_compile) == id)
            return true;
    return false;
}

// Frees `path`.
static bool open_at(struct source *source, Dwarf_Die *skeleton, char *path,
                    struct split_unit *split) {
    struct elf_file *file = source->split_size < TABLE_LIMIT ? debug_open_file(path) : NULL;
    uint64_t addresses =
        base_of(skeleton, DW_AT_addr_base) ?: base_of(skeleton, DW_AT_GNU_addr_base);
    bool found = dwarf_image_open_split(file, &source->main, addresses,
                                        base_of(skeleton, DW_AT_GNU_ranges_base), &split->image);
    // Files that do not fit count too, since every unit could name the same large one.
    source->split_size += file ? file->size + split->image.size : 0;
    found = found && find_unit(split, id_of(skeleton->cu, DW_UT_skeleton));
    if (found)
        dwarf_image_load_locations(file, &split->image);
    else
        dwarf_image_close(&split->image);
    file_close(file);
    free(path);
    return found;
}

// Where it was built, or beside the program.
static void seek(struct object *object, Dwarf_Die *skeleton, const char *name,
                 struct split_unit *split) {
    const char *folder = text_of(skeleton, DW_AT_comp_dir, DW_AT_comp_dir);
    const char *path = object->facts.path;
    char *as_built = name[0] == '/' || !folder ? strdup(name) : text_format("%s/%s", folder, name);
    if (!open_at(object->source, skeleton, as_built, split))
        open_at(
            object->source, skeleton,
            text_format("%.*s%s", (int)(text_file_name(path) - path), path, text_file_name(name)),
            split);
}

Dwarf_Die source_unit_content(struct object *object, Dwarf_Die *unit) {
    const char *name = text_of(unit, DW_AT_dwo_name, DW_AT_GNU_dwo_name);
    const void *key = unit->addr;
    struct split_unit *split =
        name ? table_find_or_add(object->source->split_units, skeleton, key) : NULL;
    if (split && !split->was_sought) {
        split->was_sought = true;
        seek(object, unit, name, split);
        dwarf_lowpc(unit, &split->base);
        if (split->image.dwarf)
            HASH_ADD(by_dwarf, object->source->open_split_units, image.dwarf, sizeof(void *),
                     split);
        if (split->image.dwarf && !split->by_dwarf.tbl)
            dwarf_image_close(&split->image);
    }
    return split && split->image.dwarf ? split->die : *unit;
}

// NULL unless the DIE is in one.
static struct split_unit *split_unit_of(const struct object *object, const Dwarf_Die *die) {
    const Dwarf *key = dwarf_cu_getdwarf(die->cu);
    struct split_unit *split;
    HASH_FIND(by_dwarf, object->source->open_split_units, &key, sizeof(void *), split);
    return split;
}

ptrdiff_t source_next_range(const struct object *object, Dwarf_Die *die, ptrdiff_t at,
                            struct range_walk *walk) {
    at = dwarf_ranges(die, at, &walk->base, &walk->start, &walk->end);
    const struct split_unit *split = at > 0 && !walk->base ? split_unit_of(object, die) : NULL;
    if (split && dwarf_hasattr(die, DW_AT_ranges)) {
        walk->start += split->base;
        walk->end += split->base;
    }
    return at;
}

// GCC gives whole addresses there, as every compiler did before DWARF 5.
elf_address source_missing_location_base(const struct object *object, const Dwarf_Die *die) {
    struct split_unit *split = split_unit_of(object, die);
    Dwarf_Half version = 0;
    if (!split || dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) != 0)
        return 0;
    const char *producer = text_of(&split->die, DW_AT_producer, DW_AT_producer);
    return version >= 5 && producer && !text_starts_with(producer, "GNU ") ? split->base : 0;
}

static void split_unit_free(struct split_unit *split) {
    dwarf_image_close(&split->image);
    free(split);
}

void source_forget_split_units(struct source *source) {
    HASH_CLEAR(by_dwarf, source->open_split_units);
    table_free(source->split_units, split_unit_free);
    source->split_size = 0;
}
