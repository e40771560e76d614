// What DWARF says of inlining.
#include <dwarf.h>

#include "base/table.h"
#include "binary/names.h"
#include "binary/private.h"
#include "binary/source.h"

enum {
    DEPTH_LIMIT = 128,
    // In DIEs and ranges, for one question; each takes about a tenth of a microsecond.
    WALK_BUDGET = 1 << 21,
    ORIGIN_LIMIT = 8,
    NAME_LIMIT = 1 << 12,
    DEMANGLE_BUDGET = 1 << 12,
};

// The functions of one unit.
struct unit_index {
    const void *unit;
    die_ranges functions; // Sorted.
    bool filled;
    UT_hash_handle hh;
};

// The inlined copies of one function, as one unit describes it.
struct inlined_copy {
    const char *name;       // Mangled, if the compiler says it.
    const char *short_name; // Without a scope.
    const void *origin;
    bool external;
    size_t count;
};

struct walk {
    // Returns whether to go on to the DIE's children.
    bool (*visit)(struct walk *walk, Dwarf_Die *die, int tag);
    struct object *object;
    void *context;
    size_t budget;
};

static bool may_hold_code(int tag) {
    switch (tag) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return true;
    default:
        return false;
    }
}

static void walk_below(struct walk *walk, Dwarf_Die *root) {
    Dwarf_Die path[DEPTH_LIMIT];
    int depth = dwarf_child(root, &path[0]) == 0 ? 0 : -1;
    while (depth >= 0 && walk->budget) {
        walk->budget--;
        Dwarf_Die *die = &path[depth];
        int tag = dwarf_tag(die);
        if (may_hold_code(tag) && walk->visit(walk, die, tag) && depth + 1 < DEPTH_LIMIT &&
            dwarf_child(die, die + 1) == 0) {
            depth++;
            continue;
        }
        while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]) != 0)
            depth--;
    }
}

static bool index_function(struct walk *walk, Dwarf_Die *die, int tag) {
    if (tag == DW_TAG_subprogram &&
        !source_add_ranges(walk->object, die, walk->context, &walk->budget))
        walk->budget = 0;
    return tag != DW_TAG_inlined_subroutine;
}

static void free_index(struct unit_index *index) {
    list_free(&index->functions);
    free(index);
}

static const struct unit_index *index_of(struct object *object, Dwarf_Die *unit) {
    const void *key = unit->addr;
    struct unit_index *index = table_find_or_add(object->source->unit_indexes, unit, key);
    if (index && !index->filled) {
        index->filled = true;
        Dwarf_Die content = source_unit_content(object, unit);
        walk_below(&(struct walk){index_function, object, &index->functions, WALK_BUDGET},
                   &content);
        list_sort(&index->functions, compare_addresses);
    }
    return index;
}

bool source_function_at(struct object *object, elf_address address, Dwarf_Die *unit,
                        Dwarf_Die *function) {
    struct source *source = object_source(object);
    const struct unit_index *index =
        source && source_unit_at(source, address, unit) ? index_of(object, unit) : NULL;
    const struct die_range *range = index ? sorted_floor(&index->functions, address) : NULL;
    if (!range || address >= range->end)
        return false;
    *function = range->die;
    return true;
}

static const char *string_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
    return text && strnlen(text, NAME_LIMIT) < NAME_LIMIT ? text : NULL;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

static const char *raw_name_of(Dwarf_Die *die) {
    const char *name = string_of(die, DW_AT_linkage_name);
    if (!name)
        name = string_of(die, DW_AT_MIPS_linkage_name);
    return name ? name : string_of(die, DW_AT_name);
}

struct chain {
    elf_address address;
    Dwarf_Die calls[DEPTH_LIMIT]; // Outermost first.
    size_t count;
};

static bool follow_address(struct walk *walk, Dwarf_Die *die, int tag) {
    struct chain *chain = walk->context;
    if (tag != DW_TAG_inlined_subroutine)
        return tag != DW_TAG_subprogram;
    struct range_walk range = {0};
    for (ptrdiff_t at = 0;
         walk->budget && (at = source_next_range(walk->object, die, at, &range)) > 0;) {
        walk->budget--;
        if (chain->address >= range.start && chain->address < range.end &&
            chain->count < DEPTH_LIMIT) {
            chain->calls[chain->count++] = *die;
            return true;
        }
    }
    return false;
}

static struct source_line call_line(struct source *source, Dwarf_Die *unit, Dwarf_Die *call) {
    Dwarf_Files *files;
    if (!dwarf_hasattr(call, DW_AT_call_file) || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct source_line){0};
    const char *file = dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL);
    return (struct source_line){source_keep_path(source, unit, file),
                                (uint32_t)number_of(call, DW_AT_call_line)};
}

size_t object_inlined_at(struct object *object, elf_address address, struct inlined_call *calls,
                         size_t limit) {
    Dwarf_Die unit, function;
    if (!source_function_at(object, address, &unit, &function))
        return 0;
    struct chain chain = {.address = address};
    walk_below(&(struct walk){follow_address, object, &chain, WALK_BUDGET}, &function);
    size_t stored = 0;
    while (chain.count && stored < limit) {
        Dwarf_Die *call = &chain.calls[--chain.count];
        const char *name = source_keep(object->source, raw_name_of(call));
        if (name)
            calls[stored++] = (struct inlined_call){name, call_line(object->source, &unit, call)};
    }
    return stored;
}

// Where a function was described, before it was copied, cloned or inlined.
static struct inlined_copy describe(Dwarf_Die die) {
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    for (int i = 0; i < ORIGIN_LIMIT &&
                    dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &origin);
         i++)
        die = origin;
    return (struct inlined_copy){raw_name_of(&die), string_of(&die, DW_AT_name), die.addr,
                                 dwarf_hasattr_integrate(&die, DW_AT_external), 1};
}

// GCC splits a function in two, and may then inline the second part again. It describes that as a
// call from the function's own heading.
static bool is_own_part(Dwarf_Die *call) {
    int line, column;
    return dwarf_decl_line(call, &line) == 0 && dwarf_decl_column(call, &column) == 0 &&
           number_of(call, DW_AT_call_line) == (Dwarf_Word)line &&
           number_of(call, DW_AT_call_column) == (Dwarf_Word)column;
}

static bool note_copy(struct walk *walk, Dwarf_Die *die, int tag) {
    if (tag == DW_TAG_subprogram && dwarf_hasattr(die, DW_AT_declaration))
        return false;
    if (tag != DW_TAG_inlined_subroutine)
        return true;
    // One without code is inside the abstract description of another function.
    if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        return true;
    struct inlined_copy copy = describe(*die);
    if (copy.name && !is_own_part(die) && !list_push(&walk->object->source->copies, copy))
        walk->budget = 0;
    return true;
}

static int compare_copies(const void *left, const void *right) {
    const struct inlined_copy *a = left, *b = right;
    int order = a->name == b->name ? 0 : strcmp(a->name, b->name);
    return order ?: ORDER_OF((uintptr_t)a->origin, (uintptr_t)b->origin);
}

static void list_copies(struct object *object, struct source *source) {
    if (source->copies_listed)
        return;
    source->copies_listed = true;
    Dwarf_Die unit;
    struct walk walk = {note_copy, object, NULL, WALK_BUDGET};
    for (Dwarf_Off at = 0; walk.budget && source_next_unit(source, &at, &unit);) {
        Dwarf_Die content = source_unit_content(object, &unit);
        walk_below(&walk, &content);
    }
    sort_and_thin(&source->copies, compare_copies, kept, next,
                  next->origin == kept->origin && ++kept->count);
}

bool object_knows_inlining(const struct object *object) {
    return object->go.layout >= GO_1_18;
}

size_t object_inlined_copies(struct object *object, elf_address address) {
    struct go_function of_go;
    const char *go_name = object_knows_inlining(object) && go_function_at(object, address, &of_go)
                              ? go_function_name(object, &of_go)
                              : NULL;
    if (go_name)
        return go_inlined_copies(object, go_name);
    Dwarf_Die unit, function;
    if (!source_function_at(object, address, &unit, &function))
        return 0;
    struct source *source = object->source;
    struct inlined_copy own = describe(function);
    if (!own.name)
        return 0;
    list_copies(object, source);
    size_t count = 0;
    size_t first = first_index_past(source->copies.count, i,
                                    strcmp(source->copies.items[i].name, own.name) < 0);
    for (size_t i = first;
         i < source->copies.count && strcmp(source->copies.items[i].name, own.name) == 0; i++) {
        // Static functions of one name in different units are different functions.
        const struct inlined_copy *copy = &source->copies.items[i];
        if (copy->origin == own.origin || (copy->external && own.external))
            count += copy->count;
    }
    return count;
}

static bool is_called(const struct inlined_copy *copy, const char *name, size_t *budget) {
    if (strcmp(copy->name, name) == 0 || (copy->short_name && strcmp(copy->short_name, name) == 0))
        return true;
    if (!copy->short_name || !strstr(name, copy->short_name) || !*budget)
        return false;
    --*budget;
    char *plain = name_plain(copy->name, false), *display = name_display(copy->name, false);
    bool same = (plain && strcmp(plain, name) == 0) || (display && strcmp(display, name) == 0);
    free(plain);
    free(display);
    return same;
}

size_t object_inlined_copies_named(struct object *object, const char *name) {
    struct source *source = object_source(object);
    if (!source)
        return go_inlined_copies(object, name);
    list_copies(object, source);
    size_t count = 0, budget = DEMANGLE_BUDGET;
    list_each (copy, &source->copies)
        if (is_called(copy, name, &budget))
            count += copy->count;
    return count;
}

bool object_each_inlined(struct object *object, bool (*visit)(const char *raw_name, void *context),
                         void *context) {
    struct source *source = object_source(object);
    if (!source)
        return true;
    list_copies(object, source);
    list_each (copy, &source->copies)
        if ((copy == source->copies.items || strcmp(copy[-1].name, copy->name) != 0) &&
            !visit(copy->name, context))
            return false;
    return true;
}

void source_forget_inlining(struct source *source) {
    table_free(source->unit_indexes, free_index);
    list_free(&source->copies);
    source->copies_listed = false;
}
