#include "binary/statements.h"

#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "binary/private.h"
#include "binary/source.h"

// Takes out "." and "..", going by the text alone: the file may be on another machine.
static void tidy_path(const char *path, char tidy[PATH_MAX]) {
    size_t root = *path == '/', length = root;
    tidy[0] = '/';
    for (size_t size; *path; path += size + (path[size] == '/')) {
        size = strcspn(path, "/");
        if (size == 2 && text_starts_with(path, "..")) {
            while (length > root && tidy[--length] != '/')
                continue;
        } else if (size && !(size == 1 && *path == '.') && length + size + 1 < PATH_MAX) {
            length += (size_t)snprintf(tidy + length, PATH_MAX - length, "%s%.*s",
                                       length > root ? "/" : "", (int)size, path);
        }
    }
    tidy[length] = '\0';
}

static bool ends_with_path(const char *path, const char *end) {
    return text_ends_with(path, end) &&
           (strlen(path) == strlen(end) || path[strlen(path) - strlen(end) - 1] == '/');
}

struct search {
    struct object *object;
    char wanted[PATH_MAX];
    struct statements *statements;
    size_t budget; // In rows, since units may share one table.
};

// Reproducible builds record relative paths, where a user may well give the whole.
static const char *path_if_wanted(const struct search *search, Dwarf_Die *unit, const char *file) {
    if (!file || strcmp(text_file_name(file), text_file_name(search->wanted)) != 0)
        return NULL;
    struct source *source = search->object->source;
    const char *whole = source_keep_path(source, unit, file);
    char path[PATH_MAX];
    tidy_path(whole ?: "", path);
    return whole && (ends_with_path(path, search->wanted) || ends_with_path(search->wanted, path))
               ? source_keep(source, path)
               : NULL;
}

static bool names_wanted_file(struct search *search, Dwarf_Die *unit) {
    Dwarf_Files *files;
    size_t count;
    if (dwarf_getsrcfiles(unit, &files, &count) != 0)
        return false;
    search->budget = counter_rise(count, search->budget);
    for (size_t i = 0; i < count; i++)
        if (path_if_wanted(search, unit, dwarf_filesrc(files, i, NULL, NULL)))
            return true;
    return false;
}

static Dwarf_Addr address_of(Dwarf_Line *row) {
    Dwarf_Addr address = 0;
    dwarf_lineaddr(row, &address);
    return address;
}

// Leaves out the file. False for a row that neither begins a statement nor has an instruction.
static bool read_row(Dwarf_Lines *rows, size_t index, struct statement *statement) {
    Dwarf_Line *row = dwarf_onesrcline(rows, index);
    bool begins = false, ends = true;
    int line = 0, column = 0;
    dwarf_linebeginstatement(row, &begins);
    dwarf_lineendsequence(row, &ends);
    dwarf_lineno(row, &line);
    dwarf_linecol(row, &column);
    *statement =
        (struct statement){address_of(row), NULL, (uint32_t)line, (uint32_t)column, begins, false};
    return !ends && line > 0 &&
           (begins || address_of(dwarf_onesrcline(rows, index + 1)) > statement->address);
}

// What the linker discarded is left at an address near 0, which the unit's ranges lack.
static bool is_in_unit(const struct search *search, const Dwarf_Die *unit, elf_address address) {
    Dwarf_Die holder;
    return source_unit_at(search->object->source, address, &holder) && holder.addr == unit->addr;
}

static bool add_unit(struct search *search, Dwarf_Die *unit) {
    Dwarf_Lines *rows;
    size_t count;
    if (!names_wanted_file(search, unit) || dwarf_getsrclines(unit, &rows, &count) != 0)
        return true;
    search->budget = counter_rise(count, search->budget);
    struct statement next, begun = {0};
    const char *last_file = NULL, *path = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!read_row(rows, i, &next))
            continue;
        const char *file = dwarf_linesrc(dwarf_onesrcline(rows, i), NULL, NULL);
        next.file = path = file == last_file ? path : path_if_wanted(search, unit, file);
        last_file = file;
        next.continues =
            path == begun.file && next.line == begun.line && next.column == begun.column;
        begun = next.begins ? next : begun;
        if (path && is_in_unit(search, unit, next.address) && !list_push(search->statements, next))
            return false;
    }
    return true;
}

// Of several at one address, one that does not continue another comes first.
static int compare_statements(const void *left, const void *right) {
    const struct statement *a = left, *b = right;
    return ORDER_OF(a->line, b->line)
               ?: ORDER_OF(a->address, b->address) ?: ORDER_OF(a->continues, b->continues);
}

bool object_statements_in(struct object *object, const char *name, struct statements *statements) {
    struct source *source = object_source(object);
    if (!source)
        return true;
    struct search search = {object, "", statements, source->main.size};
    tidy_path(name, search.wanted);
    Dwarf_Die unit;
    for (Dwarf_Off at = 0; source_next_unit(source, &at, &unit);) {
        if (!object_check(object, search.budget > 0, "line table")) {
            statements->count = 0;
            return true;
        }
        if (!add_unit(&search, &unit))
            return false;
    }
    list_sort(statements, compare_statements);
    return true;
}

bool statement_is_on(const struct statement *statement, struct source_line line) {
    return line.file && line.line == statement->line &&
           strcmp(text_file_name(line.file), text_file_name(statement->file)) == 0;
}
