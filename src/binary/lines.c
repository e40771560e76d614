#include "binary/lines.h"

#include <dwarf.h>
#include <limits.h>
#include <search.h>

#include "base/text.h"
#include "binary/private.h"
#include "binary/source.h"

enum { HEADING_SEARCH = 16 };

const char *source_keep(struct source *source, const char *text) {
    char *copy = text ? strdup(text) : NULL;
    char **kept = copy ? tsearch(copy, &source->strings, (comparison_fn_t)strcmp) : NULL;
    if (!kept || *kept != copy)
        free(copy);
    return kept ? *kept : NULL;
}

const char *source_keep_path(struct source *source, Dwarf_Die *unit, const char *file) {
    if (!file || strnlen(file, PATH_MAX) == PATH_MAX)
        return NULL;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (file[0] == '/' || !folder || folder[0] != '/')
        return source_keep(source, file);
    char *path = text_format("%.*s/%s", PATH_MAX, folder, file);
    const char *kept = source_keep(source, path);
    free(path);
    return kept;
}

bool source_add_ranges(struct object *object, Dwarf_Die *die, die_ranges *ranges, size_t *budget) {
    struct range_walk range = {0};
    for (ptrdiff_t at = 0; *budget && (at = source_next_range(object, die, at, &range)) > 0;) {
        elf_address start = range.start, end = range.end;
        --*budget;
        // What the linker discarded is left at an address near 0.
        if (start && start < end && extent_holding(&object->code, start) &&
            !list_push(ranges, (struct die_range){start, end, *die}))
            return false;
    }
    return true;
}

bool source_next_unit(const struct source *source, Dwarf_Off *offset, Dwarf_Die *unit) {
    Dwarf_Off start = *offset;
    size_t header_size;
    return dwarf_nextcu(source->main.dwarf, start, offset, &header_size, NULL, NULL, NULL) == 0 &&
           *offset > start && dwarf_offdie(source->main.dwarf, start + header_size, unit);
}

// From the units themselves, since clang writes no .debug_aranges.
static bool index_units(struct object *object, struct source *source) {
    size_t budget = source->main.size;
    Dwarf_Die unit;
    for (Dwarf_Off at = 0; source_next_unit(source, &at, &unit);)
        if (!source_add_ranges(object, &unit, &source->units, &budget))
            return false;
    list_sort(&source->units, compare_addresses);
    return true;
}

static bool load_source(struct object *object, const struct debug_files *files) {
    if (!object->source)
        object->source = calloc(1, sizeof *object->source);
    struct source *source = object->source;
    if (!source || !dwarf_image_open(files->dwarf, &source->main))
        return false;
    if (dwarf_image_open(files->shared, &source->shared))
        dwarf_setalt(source->main.dwarf, source->shared.dwarf);
    return index_units(object, source);
}

struct source *object_source(struct object *object) {
    const struct debug_files *files = object_debug_files(object);
    if (object_first_use(object, PART_DWARF) && files->dwarf && !load_source(object, files))
        object_release_source(object, false);
    return object->source && object->source->main.dwarf ? object->source : NULL;
}

void object_release_source(struct object *object, bool for_good) {
    struct source *source = object->source;
    if (!source)
        return;
    source_forget_inlining(source);
    source_forget_split_units(source);
    source_forget_definitions(source);
    list_free(&source->units);
    dwarf_image_close(&source->main);
    dwarf_image_close(&source->shared);
    if (for_good) {
        tdestroy(source->strings, free);
        free(source);
        object->source = NULL;
    }
}

bool source_unit_at(const struct source *source, elf_address address, Dwarf_Die *unit) {
    const struct die_range *range = sorted_floor(&source->units, address);
    if (!range || address >= range->end)
        return false;
    *unit = range->die;
    return true;
}

// Optimised code has several rows at a function's start. The first is its heading; the last, which
// libdw picks, is its first statement, and may be in a function inlined from another file.
static Dwarf_Line *heading_row(Dwarf_Die *unit, elf_address address) {
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(unit, &rows, &count) != 0)
        return NULL;
    Dwarf_Addr at = 0;
    size_t low = first_index_past(
        count, i, dwarf_lineaddr(dwarf_onesrcline(rows, i), &at) == 0 && at < address);
    for (size_t i = low; i < count && i < low + HEADING_SEARCH; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        bool statement = false, end = true;
        dwarf_linebeginstatement(row, &statement);
        dwarf_lineendsequence(row, &end);
        if (dwarf_lineaddr(row, &at) == 0 && at == address && statement && !end)
            return row;
    }
    return NULL;
}

struct source_line object_line_at(struct object *object, elf_address address) {
    struct go_function function;
    if (go_function_at(object, address, &function) && function.lines)
        return go_line_at(object, &function, address);
    struct source *source = object_source(object);
    Dwarf_Die unit;
    if (!source || !source_unit_at(source, address, &unit))
        return (struct source_line){0};
    Dwarf_Line *row = object_aliases_at(object, address).count ? heading_row(&unit, address) : NULL;
    if (!row)
        row = dwarf_getsrc_die(&unit, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0 || line < 0)
        return (struct source_line){0};
    const char *file = source_keep_path(source, &unit, dwarf_linesrc(row, NULL, NULL));
    return (struct source_line){file, file ? (uint32_t)line : 0};
}
