// Hands out rows. A row outlasts its file, for the report's sake, until its ID is needed.
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "kernel/rows.h"
#include "session/catalog_state.h"

static void forget_file(struct catalog_row *row) {
    if (row->label.method == row->gone_method)
        row->label.method = NULL;
    free(row->gone_method);
    free(row->gone_path);
    free(row->gone_build_id);
    row->gone_method = row->gone_path = row->gone_build_id = NULL;
}

static void clear_row(struct catalog_row *row) {
    forget_file(row);
    free(row->key);
    fetch_format_clear(&row->label.by);
    fetch_format_clear(&row->label.value);
    *row = (struct catalog_row){.index = row->index};
}

void catalog_row_free(struct catalog_row *row) {
    clear_row(row);
    free(row);
}

struct file_version file_version_now(const struct object *object) {
    struct stat status = {0};
    fstat(object_facts(object)->fd, &status);
    return (struct file_version){(uint64_t)status.st_size,
                                 (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND +
                                     (uint64_t)status.st_mtim.tv_nsec};
}

// A file that is closed and opened again gets its rows back. Two that are open never share one.
static char *key_of(const struct catalog *catalog, const struct object *object, const char *tail) {
    if (!object)
        return strdup(tail);
    const struct object_facts *facts = object_facts(object);
    const struct catalog_object *file;
    HASH_FIND_PTR(catalog->objects, &object, file);
    struct file_version version = file ? file->version : file_version_now(object);
    return text_format("%s %jx %jx %jx %jx %s%s", facts->path, (uintmax_t)facts->device,
                       (uintmax_t)facts->inode, (uintmax_t)version.size,
                       (uintmax_t)(facts->build_id ? 0 : version.modified_ns),
                       facts->build_id ?: "", tail);
}

static bool was_never_hit(const struct catalog *catalog, const struct catalog_row *row) {
    struct counters counters = rows_counters(catalog->programs, row->index);
    return !counters.entries && !counters.warmup_calls && !counters.cost_ns;
}

// The row of a file that has gone: an empty one, or else one that has the same name.
static struct catalog_row *find_reusable(struct catalog *catalog, const char *tail,
                                         const char *name) {
    struct catalog_row *namesake = NULL;
    for (size_t tried = 0; catalog->programs && tried < catalog->rows.count; tried++) {
        catalog->last_reused = (catalog->last_reused + 1) % catalog->rows.count;
        struct catalog_row *row = catalog->rows.items[catalog->last_reused];
        if (row->gone_path && was_never_hit(catalog, row))
            return row;
        if (row->gone_path && !namesake && text_ends_with(row->key, tail))
            namesake = row;
    }
    if (namesake)
        warn(catalog->journal,
             "so many files have come and gone that rows of %s now include the calls of other "
             "files' functions of that name",
             name);
    return namesake;
}

struct catalog_row *catalog_make_row(struct catalog *catalog, uint32_t index) {
    while (catalog->rows.count <= index) {
        struct catalog_row *row = list_push_new(&catalog->rows);
        if (!row)
            return NULL;
        *row = (struct catalog_row){.index = (uint32_t)catalog->rows.count - 1, .label.name = ""};
    }
    return catalog->rows.items[index];
}

static int take_row(struct catalog *catalog, const char *tail, const char *name,
                    struct catalog_row **row, struct ebprof_error *error) {
    if (catalog->used_rows < catalog->row_limit) {
        if (!(*row = catalog_make_row(catalog, (uint32_t)catalog->used_rows)))
            return fail_memory(error);
        catalog->used_rows++;
        return 0;
    }
    if (!(*row = find_reusable(catalog, tail, name)))
        return fail(error, -E2BIG,
                    "more functions match than the %zu that were provided for; narrow -f, or "
                    "attach again now that the code is loaded",
                    catalog->row_limit);
    if (table_added(*row))
        HASH_DEL(catalog->rows_by_key, *row);
    clear_row(*row);
    return 0;
}

int catalog_row_for(struct catalog *catalog, enum row_kind kind, const struct object *object,
                    uint32_t role, const char *name, struct catalog_row **found,
                    struct ebprof_error *error) {
    char *tail = text_format(" %d %x %s", kind, role, name);
    char *key = tail ? key_of(catalog, object, tail) : NULL;
    struct catalog_row *row = NULL;
    if (key && object)
        HASH_FIND_STR(catalog->rows_by_key, key, row);
    int status = !key ? fail_memory(error) : row ? 0 : take_row(catalog, tail, name, &row, error);
    if (status == 0 && !row->key) {
        row->key = key;
        row->label = (struct row_label){.kind = kind, .name = key + strlen(key) - strlen(name)};
        // If there is no memory for this, the name only gets another row when it comes again.
        HASH_ADD_KEYPTR(hh, catalog->rows_by_key, key, strlen(key), row);
        key = NULL;
    }
    if (status == 0) {
        forget_file(row);
        row->label.object = object;
        row->label.path = object ? object_facts(object)->path : NULL;
        row->label.build_id = object ? object_facts(object)->build_id : NULL;
    }
    free(key);
    free(tail);
    *found = row;
    return status;
}

void catalog_row_outlive(struct catalog_row *row) {
    const struct object_facts *facts = object_facts(row->label.object);
    text_copy(&row->gone_path, facts->path);
    text_copy(&row->gone_build_id, facts->build_id);
    text_copy(&row->gone_method, row->label.method);
    row->label.path = row->gone_path;
    row->label.build_id = row->gone_build_id;
    row->label.method = row->gone_method;
    row->label.object = NULL;
    row->probed = false;
}

struct catalog_function *catalog_function_at(const struct catalog *catalog,
                                             struct code_location location) {
    struct function_key key = {location, NO_ROW};
    struct catalog_function *function;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): hashed as bytes.
    HASH_FIND(hh, catalog->functions, &key, sizeof key, function);
    return function;
}

const struct catalog_row *catalog_row_at(const struct catalog *catalog,
                                         struct code_location location) {
    const struct catalog_function *function = catalog_function_at(catalog, location);
    return catalog->rows.items[function ? function->spec.row : NO_ROW];
}

const struct catalog_row *catalog_row_of(const struct catalog *catalog,
                                         const struct selected *selected) {
    if (!selected->point.kind)
        return catalog_row_at(catalog, selected->location);
    list_each (row, &catalog->rows)
        if ((*row)->label.is_point && (*row)->label.object == selected->location.object &&
            strcmp((*row)->label.name, selected->name) == 0)
            return *row;
    return catalog->rows.items[NO_ROW];
}

bool catalog_find_entry(const struct catalog *catalog, uint32_t row, uint32_t identity,
                        struct code_location *location) {
    bool is_span = catalog->rows.items[row]->label.kind == ROW_OF_SPAN;
    table_each (function, catalog->functions) {
        const struct probe_spec *spec = &function->spec;
        *location = spec->location;
        if (spec->entry_identity == identity && !spec->point.kind &&
            (is_span ? catalog->rows.items[spec->row]->spans_begun : spec->row == row))
            return true;
    }
    return false;
}

size_t catalog_spare_rows(const struct catalog *catalog) {
    return catalog->row_limit - catalog->used_rows;
}
