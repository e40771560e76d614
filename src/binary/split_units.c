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
    UT_hash_handle hh;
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
    source->split_size += split->image.size;
    found = found && find_unit(split, id_of(skeleton->cu, DW_UT_skeleton));
    if (!found)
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
    }
    return split && split->image.dwarf ? split->die : *unit;
}

ptrdiff_t source_next_range(Dwarf_Die *unit, Dwarf_Die *die, ptrdiff_t at,
                            struct range_walk *walk) {
    at = dwarf_ranges(die, at, &walk->base, &walk->start, &walk->end);
    // Without its skeleton, libdw takes the base of a split unit's lists for 0.
    Dwarf_Addr low = 0;
    if (at > 0 && dwarf_cu_getdwarf(die->cu) != dwarf_cu_getdwarf(unit->cu) &&
        dwarf_hasattr(die, DW_AT_ranges) && !walk->base && dwarf_lowpc(unit, &low) == 0) {
        walk->start += low;
        walk->end += low;
    }
    return at;
}

static void split_unit_free(struct split_unit *split) {
    dwarf_image_close(&split->image);
    free(split);
}

void source_forget_split_units(struct source *source) {
    table_free(source->split_units, split_unit_free);
    source->split_size = 0;
}
