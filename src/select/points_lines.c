// Lines of source as points in the code.
#include <inttypes.h>
#include <string.h>

#include "analysis/line_place.h"
#include "base/error.h"
#include "base/text.h"
#include "binary/sorted.h"
#include "select/points.h"

enum { MAX_NEIGHBOURS_TRIED = 64 };

// The pattern's file in one object.
struct source_file {
    char *name; // As it was typed.
    struct statements statements;
    const char *namesake; // The path of a second file that fits; or NULL.
    struct line_finder finder;
    bool failed; // For want of memory.
};

static struct source_file open_file(struct object *object, const struct pattern *pattern) {
    char *name = strndup(pattern->name, (size_t)(strrchr(pattern->name, ':') - pattern->name));
    struct statements statements = {0};
    bool failed = !name || !object_statements_in(object, name, &statements);
    const char *namesake = NULL;
    list_each (statement, &statements)
        if (statement->file != statements.items[0].file)
            namesake = statement->file;
    return (struct source_file){name, statements, namesake, {.object = object}, failed};
}

static void close_file(struct source_file *file) {
    free(file->name);
    list_free(&file->statements);
    line_finder_clear(&file->finder);
}

static size_t count_before(const struct source_file *file, uint64_t line) {
    return first_index_past(file->statements.count, i, file->statements.items[i].line < line);
}

static struct line_place place_of(struct source_file *file, uint32_t line) {
    size_t first = count_before(file, line), end = count_before(file, (uint64_t)line + 1);
    struct line_place place;
    file->failed |= !line_finder_place(
        &file->finder, (struct statements){file->statements.items + first, end - first}, &place);
    return place;
}

// The next line that has statements; 0 if there is none.
static uint32_t neighbour_of(const struct source_file *file, uint32_t line, bool later) {
    size_t index = later ? count_before(file, (uint64_t)line + 1) : count_before(file, line) - 1;
    return index < file->statements.count ? file->statements.items[index].line : 0;
}

static void select_line(struct source_file *file, uint32_t line, bool by_name,
                        struct selection *selection) {
    struct line_place place = place_of(file, line);
    if (place.why_none || file->failed)
        return;
    struct selected selected = {.location = {file->finder.object, place.address},
                                .name = text_format("%s:%" PRIu32, file->name, line),
                                .by_name = by_name,
                                .point = {POINT_LINE, line}};
    file->failed = !selected.name || !list_push(selection, selected);
    if (file->failed)
        free(selected.name);
}

bool select_lines(struct object *object, const struct pattern *pattern,
                  struct selection *selection) {
    struct source_file file = open_file(object, pattern);
    if (file.statements.count && !file.namesake && !file.failed) {
        if (!pattern->glob)
            select_line(&file, pattern->point.line, true, selection);
        for (uint32_t line = 0; pattern->glob && (line = neighbour_of(&file, line, true));)
            select_line(&file, line, false, selection);
    }
    close_file(&file);
    return !file.failed;
}

// ---- Explaining

static uint32_t nearest_with_place(struct source_file *file, uint32_t line, bool later) {
    for (int i = 0; i < MAX_NEIGHBOURS_TRIED && (line = neighbour_of(file, line, later)); i++)
        if (!place_of(file, line).why_none)
            return line;
    return 0;
}

static int refuse_line(struct source_file *file, const struct pattern *pattern,
                       struct ebprof_error *error) {
    const char *path = object_facts(file->finder.object)->path, *name = file->name;
    uint32_t line = pattern->point.line;
    if (file->namesake)
        return fail(error, -ENOENT, "%s fits both %s and %s in %s; give more of its path", name,
                    file->statements.items[0].file, file->namesake, path);
    if (pattern->glob)
        return fail(error, -ENOENT, "no line of %s has a single place in %s; name a function", name,
                    path);
    const char *why = place_of(file, line).why_none ?: "was left out";
    uint32_t before = nearest_with_place(file, line, false);
    uint32_t after = nearest_with_place(file, line, true);
#define REFUSAL "%s has no single place in %s: it %s; "
    if (before && after)
        return fail(error, -ENOENT,
                    REFUSAL "the nearest lines that have one are %s:%" PRIu32 " and %s:%" PRIu32,
                    pattern->name, path, why, name, before, name, after);
    if (before || after)
        return fail(error, -ENOENT, REFUSAL "the nearest line that has one is %s:%" PRIu32,
                    pattern->name, path, why, name, before ?: after);
    return fail(error, -ENOENT, REFUSAL "no line near it has one, so name a function",
                pattern->name, path, why);
}

int explain_line(struct object *object, const struct pattern *pattern, struct ebprof_error *error) {
    struct source_file file = open_file(object, pattern);
    int status = !file.failed && file.statements.count ? refuse_line(&file, pattern, error) : 0;
    close_file(&file);
    return file.failed ? fail_memory(error) : status;
}
