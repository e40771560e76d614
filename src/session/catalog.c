#include <string.h>

#include "base/error.h"
#include "binary/names.h"
#include "session/catalog_state.h"

static void time_row(const struct catalog *catalog, struct catalog_row *row, enum row_kind kind) {
    row->timed = true;
    row->removed = false;
    row->label.kind = kind;
    row->rules[0] = request_fetch_rule(catalog->request, row->label.name, false);
    row->rules[1] = request_fetch_rule(catalog->request, row->label.name, true);
}

// A span begins and ends at entries, so it has the arguments of its first call and no result.
static bool add_span(struct catalog *catalog, const char *name) {
    struct catalog_row *row;
    if (catalog_row_for(catalog, ROW_OF_SPAN, NULL, 0, name, &row, NULL) < 0)
        return false;
    time_row(catalog, row, ROW_OF_SPAN);
    for (size_t i = 0; i < COUNT_OF(row->rules); i++)
        if (row->rules[i] && source_reads_result(&row->rules[i]->source))
            row->rules[i] = NULL;
    return true;
}

struct catalog *catalog_new(const struct request *request, struct journal *journal) {
    struct catalog *catalog = malloc(sizeof *catalog);
    if (!catalog)
        return NULL;
    *catalog = (struct catalog){.request = request,
                                .journal = journal,
                                .row_limit = MAX_ROWS,
                                .has_rules = request->fetch_rules.count};
    struct catalog_row *row;
    bool whole = true;
    while (whole && catalog->rows.count < CALIBRATION_ROWS_END)
        whole = catalog_row_for(catalog, ROW_HIDDEN, NULL, 0, "", &row, NULL) == 0;
    list_each (name, &request->group_names)
        whole = whole && catalog_row_for(catalog, ROW_OF_GROUP, NULL, 0, *name, &row, NULL) == 0;
    list_each (name, &request->span_names)
        whole = whole && add_span(catalog, *name);
    if (whole)
        return catalog;
    catalog_free(catalog);
    return NULL;
}

static void free_function(struct catalog_function *function) {
    free(function->told);
    list_free(&function->spec.callers);
    list_free(&function->spec.quiet_calls);
    free(function);
}

void catalog_free(struct catalog *catalog) {
    if (!catalog)
        return;
    HASH_CLEAR(hh, catalog->rows_by_key);
    list_each (row, &catalog->rows)
        catalog_row_free(*row);
    list_free(&catalog->rows);
    table_free(catalog->functions, free_function);
    table_free(catalog->objects, free);
    catalog_free_sources(catalog);
    free(catalog);
}

void catalog_connect(struct catalog *catalog, const struct programs *programs, size_t row_limit) {
    catalog->programs = programs;
    catalog->row_limit = row_limit;
    catalog->changes.plan += catalog->has_rules; // So that their programs reach the kernel.
}

// ---- Changing it

struct want want_to_time(const struct selected *selected) {
    return (struct want){.location = selected->location,
                         .point = selected->point,
                         .name = selected->name,
                         .skipped = selected->skipped,
                         .is_part = selected->clone == CLONE_PART,
                         .is_destructor =
                             selected->raw_name && name_is_destructor(selected->raw_name),
                         .is_named = selected->by_name,
                         .timed = true};
}

static void add_to_row(struct catalog *catalog, struct catalog_row *row, const struct want *want) {
    if (want->timed) {
        row->picked = want->is_picked && (row->picked || !row->timed);
        row->label.named |= want->is_named;
        catalog_row_arrive(catalog, row, want->is_late || want->is_picked);
        time_row(catalog, row, ROW_OF_FUNCTION);
    }
    row->label.is_point = want->point.kind;
    row->with_callees |= want->with_callees;
    catalog->expects_suspensions |= want->with_callees;
    row->removed &= !want->heap_role && !want->bytecode;
    row->is_interpreter |= want->bytecode != NULL;
    row->marks |= want->marks;
    row->is_root |= want->is_root;
    row->label.groups |= want->groups;
    row->spans_begun |= want->spans_begun;
    row->spans_ended |= want->spans_ended;
    row->switches |= want->switches;
    row->essential |= want->heap_role || want->switches;
    row->no_uretprobe = row->no_uretprobe ?: want->no_uretprobe;
}

static int add_allocator_row(struct catalog *catalog, struct catalog_function *function,
                             const struct want *want, struct ebprof_error *error) {
    struct catalog_row *row;
    int status = catalog_row_for(catalog, ROW_OF_ALLOCATOR, want->location.object, want->heap_role,
                                 want->name, &row, error);
    if (status < 0)
        return status;
    row->label.allocator = want->allocator;
    row->heap_role = want->heap_role;
    row->essential = true;
    function->spec.heap_row = row->index;
    for (size_t i = 0; i < ALLOCATOR_USES; i++)
        catalog->has_rules |= (function->allocator_rules[i] = want->allocator_rules[i]) != NULL;
    return 0;
}

// NULL when out of memory.
static struct catalog_object *add_object(struct catalog *catalog, struct object *object) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the key is the pointer.
    struct catalog_object *file = table_find_or_add(catalog->objects, object, object);
    if (file && !file->version.size)
        file->version = file_version_now(object);
    return file;
}

// A function has one row, under the name by which it was first asked for.
int catalog_add(struct catalog *catalog, const struct want *want, struct ebprof_error *error) {
    struct catalog_function *function =
        want->point.kind ? NULL : catalog_function_at(catalog, want->location);
    if (function && function->spec.is_unwinder && want->is_unwinder)
        return (int)function->spec.row;
    struct catalog_row *row = catalog->rows.items[function ? function->spec.row : NO_ROW];
    struct object *object = want->location.object;
    int status = row->index == NO_ROW && want->name
                     ? catalog_row_for(catalog, ROW_HIDDEN, object, 0, want->name, &row, error)
                     : 0;
    if (status < 0)
        return status;
    struct catalog_object *file = add_object(catalog, object);
    struct function_key key = {want->location, want->point.kind ? row->index : NO_ROW};
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): hashed as bytes.
    if (!file || !(function = table_find_or_add(catalog->functions, key, key)))
        return fail_memory(error);
    catalog->changes.plan++;
    struct probe_spec *spec = &function->spec;
    spec->location = want->location;
    spec->point = want->point;
    spec->row = row->index;
    spec->is_part |= want->is_part;
    spec->is_destructor |= want->is_destructor;
    spec->stops_for_loader |= want->stops_for_loader;
    spec->is_unwinder |= want->is_unwinder;
    spec->bytecode = spec->bytecode ?: want->bytecode;
    spec->arguments |= want->arguments;
    spec->wants_result |= want->wants_result;
    function->unusable = function->unusable ?: want->skipped;
    file->announced |= catalog->hides_arrivals && !file->has_rows && row->index != NO_ROW;
    file->has_rows |= row->index != NO_ROW;
    if (row->index != NO_ROW)
        add_to_row(catalog, row, want);
    status =
        want->heap_role && !spec->heap_row ? add_allocator_row(catalog, function, want, error) : 0;
    return status < 0 ? status : (int)row->index;
}

int catalog_add_sampled(struct catalog *catalog, const struct selected *selected,
                        struct ebprof_error *error) {
    struct object *object = selected->location.object;
    struct catalog_row *row;
    int status = catalog_row_for(catalog, ROW_HIDDEN, object, 0, selected->name, &row, error);
    if (status < 0 || !add_object(catalog, object))
        return status ?: fail_memory(error);
    add_to_row(catalog, row, &(struct want){.timed = true, .is_named = true});
    catalog->sampled_rows += !row->label.is_sampled;
    row->label.is_sampled = true;
    row->label.method = "sampled: it exists only inlined, so its time is an estimate";
    return 0;
}

void catalog_remove(struct catalog *catalog, uint32_t index) {
    struct catalog_row *row = catalog->rows.items[index];
    catalog->changes.plan += !row->removed;
    row->removed = true;
    row->timed = false;
    row->probed = false;
    row->label.kind = ROW_HIDDEN;
}

void catalog_suspend(struct catalog *catalog, uint32_t index, bool suspended) {
    struct catalog_row *row = catalog->rows.items[index];
    catalog->changes.links += row->suspended != suspended;
    row->suspended = suspended;
    row->was_suspended |= suspended;
}

void catalog_suspend_all(struct catalog *catalog, bool suspended) {
    catalog->changes.links += catalog->all_suspended != suspended;
    catalog->all_suspended = suspended;
}

void catalog_keep_entry(struct catalog *catalog, uint32_t index, bool keeps) {
    struct catalog_row *row = catalog->rows.items[index];
    catalog->changes.links += row->keeps_entry != keeps;
    row->keeps_entry = keeps;
}

bool catalog_row_keeps_entry(const struct catalog *catalog, const struct catalog_row *row) {
    return row->keeps_entry && !row->removed && !catalog->all_suspended;
}

void catalog_expect_suspensions(struct catalog *catalog) {
    catalog->expects_suspensions = true;
}

void catalog_forbid_uretprobes(struct catalog *catalog, uint32_t row, const char *reason) {
    if (row < CALIBRATION_ROWS_END || row >= catalog->rows.count)
        return;
    catalog->rows.items[row]->no_uretprobe = reason;
    catalog->changes.plan++;
}

void catalog_set_way(struct catalog *catalog, uint32_t row, enum way way, uint32_t caller_limit) {
    catalog->rows.items[row]->way = way;
    catalog->rows.items[row]->caller_limit = caller_limit;
    catalog->changes.plan++;
}

bool catalog_add_caller(struct catalog *catalog, struct code_location location,
                        struct code_location return_address) {
    struct catalog_function *function = catalog_function_at(catalog, location);
    if (!function)
        return false;
    list_each (known, &function->spec.callers)
        if (memcmp(known, &return_address, sizeof *known) == 0)
            return true;
    catalog->changes.plan++;
    return list_push(&function->spec.callers, return_address);
}

void catalog_drop_unwinders(struct catalog *catalog) {
    table_each (function, catalog->functions) {
        catalog->changes.plan += function->spec.is_unwinder;
        function->spec.is_unwinder = false;
    }
}

void catalog_give_up(struct catalog *catalog, uint32_t row, const struct object *object,
                     const char *reason) {
    table_each (function, catalog->functions) {
        const struct probe_spec *spec = &function->spec;
        if (!function->unusable && (object ? spec->location.object == object : spec->row == row)) {
            function->unusable = reason;
            catalog->changes.plan++;
        }
    }
}

void catalog_halt(struct catalog *catalog, const char *reason) {
    catalog->halted = reason;
    catalog_replan(catalog);
}

void catalog_replan(struct catalog *catalog) {
    catalog->changes.plan++;
}

static bool is_program(const struct spaces *spaces, const struct object *object) {
    list_each (space, spaces)
        if ((*space)->objects.count && (*space)->objects.items[0].object == object)
            return true;
    return false;
}

void catalog_prefer_root(struct catalog *catalog, const struct spaces *programs) {
    bool has_own = false;
    list_each (row, &catalog->rows)
        has_own |= (*row)->is_root && is_program(programs, (*row)->label.object);
    list_each (row, &catalog->rows)
        (*row)->is_root &= !has_own || is_program(programs, (*row)->label.object);
}

void catalog_set_awaited(struct catalog *catalog, size_t names) {
    catalog->awaited = names;
}

static void forget_callers(struct locations *callers, const struct object *object) {
    size_t kept = 0;
    list_each (caller, callers)
        if (caller->object != object)
            callers->items[kept++] = *caller;
    callers->count = kept;
}

void catalog_forget(struct catalog *catalog, const struct object *object) {
    table_each (function, catalog->functions)
        forget_callers(&function->spec.callers, object);
    if (!catalog_has_object(catalog, object))
        return;
    list_each (row, &catalog->rows)
        if ((*row)->label.object == object)
            catalog_row_outlive(*row);
    table_remove_if(catalog->functions, function, function->spec.location.object == object,
                    free_function);
    table_remove_if(catalog->objects, file, file->object == object, free);
    catalog->changes.plan++;
}

// ---- Reading it

size_t catalog_row_count(const struct catalog *catalog) {
    return catalog->rows.count;
}

const struct catalog_row *catalog_row(const struct catalog *catalog, size_t index) {
    return catalog->rows.items[index];
}

uint32_t catalog_span_row(const struct catalog *catalog, size_t span) {
    return (uint32_t)(FIRST_GROUP_ROW + catalog->request->group_names.count + span);
}

size_t catalog_function_count(const struct catalog *catalog) {
    return HASH_COUNT(catalog->functions);
}

size_t catalog_sampled_rows(const struct catalog *catalog) {
    return catalog->sampled_rows;
}

size_t catalog_awaited(const struct catalog *catalog) {
    return catalog->awaited;
}

bool catalog_has_object(const struct catalog *catalog, const struct object *object) {
    const struct catalog_object *file;
    HASH_FIND_PTR(catalog->objects, &object, file);
    return file;
}

bool catalog_has_rows_in(const struct catalog *catalog, const struct object *object) {
    const struct catalog_object *file;
    HASH_FIND_PTR(catalog->objects, &object, file);
    return file && file->has_rows;
}

bool catalog_is_halted(const struct catalog *catalog) {
    return catalog->halted;
}

const char *catalog_name_of(const struct catalog *catalog, struct code_location location) {
    const struct catalog_function *function = catalog_function_at(catalog, location);
    uint32_t row = function ? function->spec.row : NO_ROW;
    return row == NO_ROW ? NULL : catalog->rows.items[row]->label.name;
}

bool catalog_list_rewritten(const struct catalog *catalog, struct objects *objects) {
    table_each (file, catalog->objects) {
        struct file_version now = file_version_now(file->object);
        if (memcmp(&now, &file->version, sizeof now) != 0 && !list_push(objects, file->object))
            return false;
    }
    return true;
}

bool catalog_has_all_unwinders(const struct catalog *catalog) {
    table_each (function, catalog->functions)
        if (function->spec.is_unwinder && (function->spec.skipped || function->unusable))
            return false;
    return true;
}

bool catalog_row_is_active(const struct catalog *catalog, const struct catalog_row *row) {
    return row->index == NO_ROW || row->essential ||
           !(row->removed || row->suspended || catalog->all_suspended);
}

bool catalog_expects_suspensions(const struct catalog *catalog) {
    return catalog->expects_suspensions;
}

const char *catalog_root(const struct catalog *catalog) {
    list_each (row, &catalog->rows)
        if ((*row)->is_root)
            return (*row)->label.name;
    return NULL;
}

int catalog_check_probed(const struct catalog *catalog, struct ebprof_error *error) {
    const struct row_label *skipped = NULL;
    list_each (row, &catalog->rows) {
        if ((*row)->probed || (*row)->label.is_sampled)
            return 0;
        skipped = !skipped && (*row)->label.method ? &(*row)->label : skipped;
    }
    if (!skipped || catalog->awaited)
        return 0;
    return fail(error, -EINVAL, "nothing can be probed: %s is %s; name another function",
                skipped->name, skipped->method);
}

const struct object *catalog_take_arrival(struct catalog *catalog) {
    table_each (file, catalog->objects) {
        if (file->has_rows && !file->announced) {
            file->announced = true;
            return file->object;
        }
    }
    return NULL;
}
