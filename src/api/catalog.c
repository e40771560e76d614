#include "api/catalog.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

static int add_row(struct catalog *catalog, enum row_kind kind, const struct object *object,
                   const char *name, struct ebprof_error *error) {
    char *key = text_format("%p %d %s", (const void *)object, kind, name);
    struct catalog_row *row = NULL;
    if (key && object)
        HASH_FIND_STR(catalog->rows_by_key, key, row);
    if (row) {
        free(key);
        return (int)row->index;
    }
    if (key && catalog->rows.count == catalog->row_limit) {
        free(key);
        return fail(error, -E2BIG,
                    "more functions match than the %zu that were provided for; narrow -f, or "
                    "attach again now that the code is loaded",
                    catalog->row_limit);
    }
    if (!key || !(row = list_push_new(&catalog->rows))) {
        free(key);
        return fail_memory(error);
    }
    row->index = (uint32_t)catalog->rows.count - 1;
    row->key = key;
    row->label = (struct row_label){
        .kind = kind, .name = key + strlen(key) - strlen(name), .object = object};
    HASH_ADD_KEYPTR(hh, catalog->rows_by_key, key, strlen(key), row);
    return table_added(row) ? (int)row->index : fail_memory(error);
}

static void time_row(const struct catalog *catalog, struct catalog_row *row, enum row_kind kind) {
    row->timed = true;
    row->label.kind = kind;
    row->label.by = request_fetch_arg(catalog->request, row->label.name, false);
    row->label.value = request_fetch_arg(catalog->request, row->label.name, true);
}

// A span begins and ends at entries, so it has the arguments of its first call and no result.
static int add_span(struct catalog *catalog, const char *name, struct ebprof_error *error) {
    int index = add_row(catalog, ROW_OF_SPAN, NULL, name, error);
    if (index < 0)
        return index;
    struct catalog_row *row = catalog->rows.items[index];
    time_row(catalog, row, ROW_OF_SPAN);
    if (row->label.by.source == FETCH_RESULT)
        row->label.by = (struct fetch_arg){0};
    if (row->label.value.source == FETCH_RESULT)
        row->label.value = (struct fetch_arg){0};
    return index;
}

int catalog_open(struct catalog *catalog, const struct request *request, uint32_t first_row,
                 struct ebprof_error *error) {
    *catalog = (struct catalog){.request = request, .row_limit = MAX_ROWS};
    int status = 0;
    while (status >= 0 && catalog->rows.count < first_row)
        status = add_row(catalog, ROW_HIDDEN, NULL, "", error);
    catalog->first_group_row = (uint32_t)catalog->rows.count;
    for (size_t i = 0; status >= 0 && i < request->group_names.count; i++)
        status = add_row(catalog, ROW_OF_GROUP, NULL, request->group_names.items[i], error);
    catalog->first_span_row = (uint32_t)catalog->rows.count;
    for (size_t i = 0; status >= 0 && i < request->span_names.count; i++)
        status = add_span(catalog, request->span_names.items[i], error);
    return status < 0 ? status : 0;
}

static void free_function(struct catalog_function *function) {
    free(function->told);
    free(function);
}

void catalog_close(struct catalog *catalog) {
    HASH_CLEAR(hh, catalog->rows_by_key);
    list_each (row, &catalog->rows) {
        free((*row)->key);
        free(*row);
    }
    list_free(&catalog->rows);
    list_free(&catalog->searched);
    table_free(catalog->functions, free_function);
}

static struct catalog_function *function_at(struct catalog *catalog,
                                            struct code_location location) {
    unsigned known = HASH_COUNT(catalog->functions);
    struct catalog_function *function =
        table_find_or_add(catalog->functions, request.location, location);
    catalog->changes += HASH_COUNT(catalog->functions) - known;
    return function;
}

// One address has one row, under the name by which it was first asked for.
static int row_of(struct catalog *catalog, struct catalog_function *function, const char *name,
                  struct ebprof_error *error) {
    if (!function)
        return fail_memory(error);
    int index = (int)function->request.row;
    if (index == NO_ROW)
        index = add_row(catalog, ROW_HIDDEN, function->request.location.object, name, error);
    if (index > 0)
        function->request.row = (uint32_t)index;
    return index;
}

int catalog_add_timed(struct catalog *catalog, struct code_location location, const char *name,
                      struct ebprof_error *error) {
    int index = row_of(catalog, function_at(catalog, location), name, error);
    if (index > 0)
        time_row(catalog, catalog->rows.items[index], ROW_OF_FUNCTION);
    return index;
}

int catalog_add_allocator(struct catalog *catalog, struct code_location location, const char *name,
                          uint32_t role, uint32_t arguments, bool wants_result,
                          struct ebprof_error *error) {
    struct catalog_function *function = function_at(catalog, location);
    int index = row_of(catalog, function, name, error);
    if (index < 0 || function->request.heap_row)
        return index;
    catalog->rows.items[index]->tracks_heap = true;
    // Overloads of one name have different roles, so each role needs a row.
    index = add_row(catalog, ROW_OF_ALLOCATOR, NULL, name, error);
    if (index < 0)
        return index;
    struct catalog_row *row = catalog->rows.items[index];
    row->label.object = location.object;
    row->heap_role = role;
    row->tracks_heap = true;
    function->request.heap_row = row->index;
    function->request.arguments |= arguments;
    function->request.wants_result |= wants_result;
    catalog->changes++;
    return index;
}

int catalog_add_loader_hook(struct catalog *catalog, struct code_location location,
                            struct ebprof_error *error) {
    struct catalog_function *function = function_at(catalog, location);
    if (!function)
        return fail_memory(error);
    function->request.stops_for_loader = true;
    return NO_ROW;
}

static int grant(struct catalog *catalog, const struct selector *selector,
                 const struct selected *selected, struct ebprof_error *error) {
    struct catalog_function *function = function_at(catalog, selected->location);
    int index = row_of(catalog, function, selected->name, error);
    if (index < 0)
        return index;
    struct catalog_row *row = catalog->rows.items[index];
    function->request.is_part = selected->clone == CLONE_PART;
    function->request.is_destructor = selected->raw_name && name_is_destructor(selected->raw_name);
    if (selected->skipped)
        function->unusable = selected->skipped;
    if (selector->purpose == PURPOSE_SPAN_BEGIN)
        row->spans_begun |= (uint16_t)(1U << selector->number);
    else if (selector->purpose == PURPOSE_SPAN_END)
        row->spans_ended |= (uint16_t)(1U << selector->number);
    else if (selector->purpose == PURPOSE_MARK)
        row->marks = true;
    else
        time_row(catalog, row, ROW_OF_FUNCTION);
    if (selector->purpose == PURPOSE_GROUP)
        row->label.groups |= UINT64_C(1) << selector->number;
    row->is_root |= selector->purpose == PURPOSE_ROOT;
    return 0;
}

int catalog_search(struct catalog *catalog, const struct address_space *space,
                   struct object *object, struct ebprof_error *error) {
    static const struct patterns none = {0};
    list_each (searched, &catalog->searched)
        if (*searched == object)
            return 0;
    int status = list_push(&catalog->searched, object) ? 0 : fail_memory(error);
    list_each (selector, &catalog->request->selectors) {
        struct selection selection = {0};
        bool excludes = selector->purpose == PURPOSE_TIME || selector->purpose == PURPOSE_GROUP ||
                        selector->purpose == PURPOSE_FETCH;
        if (status == 0 && selector->patterns.count)
            status = select_functions(space, object, &selector->patterns,
                                      excludes ? &catalog->request->excluded : &none,
                                      selector->matched, &selection, error);
        selector->granted |= selection.count > 0;
        for (size_t i = 0; status == 0 && i < selection.count; i++)
            status = grant(catalog, selector, &selection.items[i], error);
        selection_free(&selection);
    }
    if (status == 0 && HASH_COUNT(catalog->functions) > SELECT_MAX_FUNCTIONS)
        return fail(error, -E2BIG,
                    "more than %d functions match, which is the limit; narrow -f, name an object "
                    "as in -f 'libfoo:*', or leave some out with -x",
                    SELECT_MAX_FUNCTIONS);
    return status;
}

static void need_fetch_arg(struct probe_spec *request, struct fetch_arg fetch_arg) {
    // A Go string takes two registers.
    if (fetch_arg.source == FETCH_ARGUMENT)
        request->arguments |=
            (fetch_arg.type == FETCH_STRING && object_facts(request->location.object)->go ? 3U : 1U)
            << fetch_arg.index;
    request->wants_result |= fetch_arg.source == FETCH_RESULT;
}

void catalog_settle_needs(const struct catalog *catalog, struct catalog_function *function) {
    struct probe_spec *request = &function->request;
    const struct catalog_row *row = catalog->rows.items[request->row];
    request->entry_only = !row->timed && !request->heap_row;
    request->no_uretprobe = row->no_uretprobe;
    need_fetch_arg(request, row->label.by);
    need_fetch_arg(request, row->label.value);
    for (size_t span = 0; span < catalog->request->span_names.count; span++) {
        if (row->spans_begun >> span & 1) {
            need_fetch_arg(request, catalog->rows.items[catalog->first_span_row + span]->label.by);
            need_fetch_arg(request,
                           catalog->rows.items[catalog->first_span_row + span]->label.value);
        }
    }
    if ((row->timed || row->spans_begun) && catalog->request->options.slow_ns) {
        request->arguments |= (1U << REGISTER_ARGUMENTS) - 1;
        request->wants_result |= row->timed;
    }
}

bool catalog_has_object(const struct catalog *catalog, const struct object *object) {
    const struct object *last = NULL;
    for (const struct catalog_function *function = catalog->functions; function && last != object;
         function = function->hh.next)
        last = function->request.location.object;
    return last == object;
}

const char *catalog_root(const struct catalog *catalog) {
    list_each (row, &catalog->rows)
        if ((*row)->is_root)
            return (*row)->label.name;
    return NULL;
}
