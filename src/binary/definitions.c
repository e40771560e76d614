// Finds the definition of a struct that a unit only declares.
#include "base/table.h"
#include "binary/entries.h"
#include "binary/private.h"

// In DIEs, for all of an object's searches; each takes about a twentieth of a microsecond.
enum { SCOPE_LIMIT = 16, SEARCH_BUDGET = 1 << 26 };

struct definition {
    const void *declaration;
    Dwarf_Die die; // Zeros if there is none.
    UT_hash_handle hh;
};

struct search {
    const char *path[SCOPE_LIMIT]; // The namespaces and classes around it, and then its own name.
    size_t depth;
    bool is_unique; // In C++, a name has one definition.
    Dwarf_Die found;
    bool is_ambiguous;
    size_t *spent;
};

// Each DIE lies between its parent and that parent's next sibling.
static bool find_path(Dwarf_Die *wanted, struct search *search) {
    Dwarf_Die scope, child;
    if (!dwarf_diecu(wanted, &scope, NULL, NULL))
        return false;
    while (scope.addr != wanted->addr) {
        if (search->depth == SCOPE_LIMIT || dwarf_child(&scope, &child) != 0)
            return false;
        for (scope = child; dwarf_siblingof(&child, &child) == 0 && child.addr <= wanted->addr;)
            scope = child;
        search->path[search->depth++] = die_name(&scope);
    }
    return search->depth;
}

bool type_is_in_namespace(const struct type *type, const char *name) {
    struct search search = {0};
    Dwarf_Die die = die_of(type->entry);
    return find_path(&die, &search) && search.depth > 1 &&
           strcmp(search.path[search.depth - 2], name) == 0;
}

static bool is_over(const struct search *search) {
    return search->is_ambiguous || (search->found.addr && search->is_unique) ||
           *search->spent > SEARCH_BUDGET;
}

// Two files of C may each have a struct of their own with one name.
static bool are_alike(Dwarf_Die *a, Dwarf_Die *b) {
    return die_number(a, DW_AT_byte_size) == die_number(b, DW_AT_byte_size) &&
           die_number(a, DW_AT_decl_line) == die_number(b, DW_AT_decl_line);
}

// NOLINTNEXTLINE(misc-no-recursion): SCOPE_LIMIT bounds the depth.
static void search_scope(struct search *search, Dwarf_Die *scope, size_t level) {
    Dwarf_Die die;
    for (int end = dwarf_child(scope, &die); !end && !is_over(search);
         end = dwarf_siblingof(&die, &die)) {
        ++*search->spent;
        int tag = dwarf_tag(&die);
        bool is_struct =
            tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
        if ((!is_struct && tag != DW_TAG_namespace) ||
            strcmp(die_name(&die), search->path[level]) != 0)
            continue;
        if (level + 1 < search->depth) {
            search_scope(search, &die, level + 1);
        } else if (is_struct && !dwarf_hasattr(&die, DW_AT_declaration)) {
            search->is_ambiguous = search->found.addr && !are_alike(&search->found, &die);
            search->found = die;
        }
    }
}

static void search_file(struct search *search, struct object *object, Dwarf *dwarf) {
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (dwarf && !is_over(search) &&
           dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
        if (!die.addr)
            continue;
        die = source_unit_content(object, &die);
        search_scope(search, &die, 0);
    }
}

static Dwarf_Die find_definition(struct object *object, Dwarf_Die *declaration) {
    struct source *source = object->source;
    struct search search = {.spent = &source->spent_on_definitions};
    Dwarf_Die unit;
    if (!die_name(declaration)[0] || !find_path(declaration, &search) ||
        !dwarf_diecu(declaration, &unit, NULL, NULL))
        return (Dwarf_Die){0};
    search.is_unique = search.depth > 1 || language_of(&unit) == LANGUAGE_CPP;
    search_file(&search, object, source->main.dwarf);
    search_file(&search, object, source->shared.dwarf);
    return search.is_ambiguous ? (Dwarf_Die){0} : search.found;
}

bool type_complete(struct type *type) {
    if (!type->is_declared_only)
        return true;
    struct source *source = type->object->source;
    Dwarf_Die declaration = die_of(type->entry);
    const void *key = declaration.addr;
    size_t count = HASH_COUNT(source->definitions);
    struct definition *definition = table_find_or_add(source->definitions, declaration, key);
    if (HASH_COUNT(source->definitions) != count)
        definition->die = find_definition(type->object, &declaration);
    if (definition && definition->die.addr)
        *type = type_at(type->object, definition->die);
    return !type->is_declared_only;
}

void source_forget_definitions(struct source *source) {
    table_free(source->definitions, free);
    source->spent_on_definitions = 0;
}
