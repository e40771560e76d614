// An object's DWARF, and what has been worked out from it.
#ifndef EBPROF_BINARY_SOURCE_H
#define EBPROF_BINARY_SOURCE_H

#include "binary/dwarf_image.h"
#include "binary/lines.h"

// Some of the code of a compilation unit or of a function.
struct die_range {
    elf_address start, end;
    Dwarf_Die die;
};
typedef LIST(struct die_range) die_ranges;

struct source {
    struct dwarf_image main, shared;
    die_ranges units; // Sorted.
    struct unit_index *unit_indexes;
    struct split_unit *split_units, *open_split_units;
    size_t split_size;
    LIST(struct inlined_copy) copies;
    bool copies_listed;
    struct definition *definitions;
    size_t spent_on_definitions;
    void *strings; // A tsearch() tree, which outlasts the DWARF.
};

// NULL when the object has no DWARF that can be read.
struct source *object_source(struct object *object);

// The DIE that has a unit's children: that in its .dwo file if it has one, or else its own.
Dwarf_Die source_unit_content(struct object *object, Dwarf_Die *unit);

// As dwarf_ranges(), but right in a .dwo file too.
struct range_walk {
    Dwarf_Addr base, start, end;
};
ptrdiff_t source_next_range(const struct object *object, Dwarf_Die *die, ptrdiff_t at,
                            struct range_walk *walk);

// What must be added to the addresses in a DIE's lists of locations, while libdw's base is 0.
elf_address source_missing_location_base(const struct object *object, const Dwarf_Die *die);

// Appends the ranges of a DIE that are in the object's code, as long as `*budget` lasts.
bool source_add_ranges(struct object *object, Dwarf_Die *die, die_ranges *ranges, size_t *budget);

// `*offset` starts as 0.
bool source_next_unit(const struct source *source, Dwarf_Off *offset, Dwarf_Die *unit);
bool source_unit_at(const struct source *source, elf_address address, Dwarf_Die *unit);

// A copy that lasts as long as the object; NULL for NULL, or when out of memory.
const char *source_keep(struct source *source, const char *text);

// A file of a unit, by the name that libdw gives it, with the unit's folder if that is relative.
const char *source_keep_path(struct source *source, Dwarf_Die *unit, const char *file);

// Finds the unit even if it has no such function.
bool source_function_at(struct object *object, elf_address address, Dwarf_Die *unit,
                        Dwarf_Die *function);

void source_forget_inlining(struct source *source);
void source_forget_split_units(struct source *source);
void source_forget_definitions(struct source *source);

#endif
