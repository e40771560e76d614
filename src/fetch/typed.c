#include "fetch/typed.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "fetch/parameters.h"
#include "fetch/value.h"

enum { WORD = 8, DEPTH_LIMIT = 16, NAME_LIMIT = 256, LISTED_MEMBERS = 1024 };

// ---- Showing a value

static bool add_name(struct fetch_format *format, uint64_t value, const char *name) {
    char *copy = strndup(name, NAME_LIMIT);
    if (copy && list_push(&format->names, (struct value_name){value, copy}))
        return true;
    free(copy);
    return false;
}

static uint64_t at_width(uint64_t number, uint64_t bytes, bool is_signed) {
    unsigned spare = bytes && bytes < WORD ? 8 * (WORD - (unsigned)bytes) : 0;
    return is_signed ? (uint64_t)((int64_t)(number << spare) >> spare) : number << spare >> spare;
}

static int show_scalar(struct emitter *emitter, const struct value *value, enum suffix suffix) {
    const struct type *type = &value->type;
    struct fetch_format *format = &emitter->out->format;
    bool is_signed = type->is_signed && suffix != SUFFIX_HEX;
    format->style = type->kind == TYPE_POINTER ? STYLE_HEX
                    : type->kind == TYPE_FLOAT ? (type->size == WORD ? STYLE_DOUBLE : STYLE_FLOAT)
                    : is_signed                ? STYLE_SIGNED
                                               : STYLE_UNSIGNED;
    if (type->kind == TYPE_FLOAT && type->size < sizeof(float))
        format->style = STYLE_HEX;
    bool whole =
        type->kind != TYPE_BOOL || (add_name(format, 0, "false") && add_name(format, 1, "true"));
    for (struct value_walk walk = {.of = *type}; whole && value_next(&walk);)
        whole = add_name(format, at_width(walk.value, type->size, is_signed), walk.name);
    return whole ? value_load(emitter, value, is_signed) : fail_memory(emitter->error);
}

// Where one variant's data doubles as the tag, every value outside the others' range means that
// one.
static int show_variant(struct emitter *emitter, struct value value, const struct member *tag) {
    struct fetch_format *format = &emitter->out->format;
    const char *otherwise = NULL;
    uint64_t least = UINT64_MAX, most = 0;
    bool whole = true;
    format->style = STYLE_UNSIGNED;
    for (struct value_walk walk = {.of = value.type}; whole && value_next(&walk);) {
        uint64_t number = at_width(walk.value, tag->type.size, false);
        if (walk.is_default) {
            otherwise = walk.name;
            continue;
        }
        least = number < least ? number : least;
        most = number > most ? number : most;
        whole = add_name(format, number, walk.name);
    }
    if (whole && tag->type.kind == TYPE_VOID)
        return !otherwise || add_name(format, 0, otherwise) ? 0 : fail_memory(emitter->error);
    value_enter(&value, tag);
    int status = value_load(emitter, &value, false);
    if (otherwise) {
        list_each (name, &format->names)
            name->value -= least;
        emit_constant(emitter, -least);
        emit(emitter, FETCH_AT_MOST, (int64_t)(most - least + 1), 0);
        whole = whole && add_name(format, most - least + 1, otherwise);
    }
    return whole ? status : fail_memory(emitter->error);
}

static int show_text(struct emitter *emitter, const struct value *value, struct container container,
                     bool has_length) {
    struct fetch *program = &emitter->out->program;
    emitter->out->format.style = STYLE_HEX;
    if (container.kind == CONTAINER_LIBCXX_STRING) {
        program->kind = FETCH_LIBCXX_STRING;
        return has_length ? fail(emitter->error, -ENOTSUP, "it has its own length; leave that out")
                          : value_take_address(emitter, value);
    }
    if (has_length)
        container.kind = CONTAINER_POINTER;
    program->kind = container.kind == CONTAINER_POINTER ? FETCH_TERMINATED : FETCH_SLICE;
    return value_open(emitter, value, &container, SLOT_LENGTH);
}

// A C string need not end inside its array, unless that is a way to say any length.
static int show_array(struct emitter *emitter, const struct value *value, bool as_text) {
    struct fetch *program = &emitter->out->program;
    emitter->out->format.style = STYLE_HEX;
    if (as_text)
        program->kind = FETCH_TERMINATED;
    if (as_text && value->type.size > 1 && value->type.size < program->text_limit) {
        program->kind = FETCH_ARRAY;
        program->text_limit = (uint32_t)value->type.size;
    }
    return value_take_address(emitter, value);
}

static bool is_character(const struct type *type) {
    return type->kind == TYPE_INTEGER && type->size == 1 &&
           (strcmp(type->name, "char") == 0 || strcmp(type->name, "char8_t") == 0);
}

// Whether a pointer stands for what it points to, and not for its address.
static bool is_shown_by_target(const struct type *pointer, enum suffix suffix) {
    struct type target = type_target(pointer);
    struct member tag;
    if (suffix == SUFFIX_HEX || target.kind == TYPE_VOID || target.kind == TYPE_OTHER)
        return false;
    if (container_of(target).is_text)
        return true;
    return pointer->is_reference &&
           (target.kind != TYPE_STRUCT || type_has_variants(&target, &tag));
}

// Base classes and anonymous unions stand for their members, which need no prefix.
// NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds the depth.
static void list_members(struct type type, int depth, size_t *budget, char names[NAMES_SIZE]) {
    type_complete(&type);
    for (struct member_walk walk = {.of = type}; *budget && member_next(&walk);) {
        --*budget;
        if (walk.member.name[0])
            names_append(names, walk.member.name);
        else if (depth < DEPTH_LIMIT)
            list_members(walk.member.type, depth + 1, budget, names);
    }
}

static int fail_struct(struct emitter *emitter, const struct value *value) {
    char names[NAMES_SIZE] = "";
    list_members(value->type, 0, &(size_t){LISTED_MEMBERS}, names);
    return fail(emitter->error, -ENOTSUP, "'%.*s' is no number or string%s%s", value->name.length,
                value->name.start, names[0] ? "; choose one of its members: " : "", names);
}

static int show(struct emitter *emitter, struct value value, enum suffix suffix, bool has_length) {
    bool is_usual = suffix <= SUFFIX_AUTO;
    for (int i = 0; i < DEPTH_LIMIT; i++) {
        struct type type = value.type;
        struct container container = container_of(type);
        struct member inner;
        int status = 0;
        if (type.kind == TYPE_POINTER && is_shown_by_target(&type, suffix)) {
            if ((status = value_follow_pointer(emitter, &value)))
                return status;
        } else if (type.kind == TYPE_POINTER || type.kind == TYPE_ARRAY) {
            struct type target = type_target(&type);
            bool as_text = suffix == SUFFIX_TEXT || (is_usual && is_character(&target));
            if (type.kind == TYPE_ARRAY && !as_text && suffix != SUFFIX_HEX)
                return fail(emitter->error, -ENOTSUP,
                            "'%.*s' is an array; choose an element, as in %.*s[0], or add :str",
                            value.name.length, value.name.start, value.name.length,
                            value.name.start);
            if (type.kind == TYPE_ARRAY)
                return show_array(emitter, &value, as_text);
            emitter->out->program.kind = as_text ? FETCH_TERMINATED : FETCH_NUMBER;
            return show_scalar(emitter, &value, suffix);
        } else if (type.kind > TYPE_VOID && type.kind <= TYPE_FLOAT) {
            if (suffix == SUFFIX_TEXT && (type.kind != TYPE_INTEGER || type.size != WORD))
                return fail(emitter->error, -ENOTSUP, "'%.*s' is no string; leave out the suffix",
                            value.name.length, value.name.start);
            emitter->out->program.kind = suffix == SUFFIX_TEXT ? FETCH_TERMINATED : FETCH_NUMBER;
            return show_scalar(emitter, &value, suffix);
        } else if (container.is_text && (is_usual || suffix == SUFFIX_TEXT)) {
            return show_text(emitter, &value, container, has_length);
        } else if (suffix != SUFFIX_TEXT && type_has_variants(&type, &inner)) {
            return show_variant(emitter, value, &inner);
        } else if (container.kind == CONTAINER_POINTER && suffix != SUFFIX_TEXT) {
            emitter->out->format.style = STYLE_HEX;
            return value_open(emitter, &value, &container, SLOT_BOUND);
        } else if (wraps_one_member(type, &inner)) {
            value_enter(&value, &inner);
        } else {
            break;
        }
    }
    return fail_struct(emitter, &value);
}

// ---- Following a path

static int fail_missing(struct emitter *emitter, const struct scope_variables *variables,
                        const struct path *path) {
    char names[NAMES_SIZE] = "";
    for (size_t i = 0; i < variables->count; i++)
        names_append(names, variables->items[i].name);
    bool is_function = emitter->site->kind == SITE_FUNCTION;
    return fail(emitter->error, -ESRCH, "it has no %s '%.*s'; it has %s",
                is_function ? "parameter" : "variable", path->name.length, path->name.start,
                names[0] ? names : "none in its debug information");
}

static const struct variable *find_variable(const struct scope_variables *variables,
                                            const struct path *path) {
    if (path->start == START_ARGUMENT)
        return path->argument < variables->count ? &variables->items[path->argument] : NULL;
    for (size_t i = 0; i < variables->count; i++)
        if (token_is(path->name, variables->items[i].name))
            return &variables->items[i];
    return NULL;
}

// Loads are by type while there is one. An offset in bytes leaves none.
static int follow(struct emitter *emitter, struct value value, const struct path *path,
                  bool has_length, size_t *taken) {
    int status = 0;
    for (*taken = 0; status == 0 && *taken < path->step_count; ++*taken) {
        const struct path_step *step = &path->steps[*taken];
        bool is_opaque =
            value.type.kind == TYPE_INTEGER ||
            (value.type.kind == TYPE_POINTER && type_target(&value.type).kind == TYPE_VOID);
        if (step->operation == PATH_ADD || (step->operation == PATH_LOAD && is_opaque))
            return value.type.kind >= TYPE_STRUCT
                       ? value_take_address(emitter, &value)
                       : value_load(emitter, &value, value.type.is_signed);
        if (step->operation == PATH_MEMBER)
            status = value_select_member(emitter, &value, step->name);
        else if (step->operation == PATH_ELEMENT || value.type.kind == TYPE_ARRAY)
            status = value_select_element(emitter, &value, step->number);
        else
            status = value_follow_pointer(emitter, &value);
    }
    return status ?: show(emitter, value, path->suffix, has_length);
}

static int start_at(struct emitter *emitter, const struct parameters *parameters,
                    const struct path *path, struct value *value) {
    const struct signature *signature = &parameters->signature;
    if (path->start == START_RESULT) {
        if (signature->result.kind == TYPE_VOID)
            return fail(emitter->error, -ESRCH, "it returns nothing");
        if (!parameters->result.count)
            return fail(emitter->error, -ENOTSUP,
                        "the compiler may have changed how it returns, or where is not known");
        *value = value_at(emitter, path->name, signature->result, &parameters->result, true);
        return 0;
    }
    const struct variable *variable = find_variable(&signature->parameters, path);
    if (!variable)
        return fail_missing(emitter, &signature->parameters, path);
    if (!variable->location.count)
        return fail(emitter->error, -ENOTSUP,
                    "'%.*s' has been optimised out there, or its place is not known; read it in a "
                    "caller or a callee, or build that file with less optimisation",
                    path->name.length, path->name.start);
    *value = value_at(emitter, path->name, variable->type, &variable->location, false);
    return 0;
}

// A point has variables in place of parameters, unless it is at a function's very start.
static int read_place(struct emitter *emitter, const struct path *path, struct parameters **made) {
    struct code_location location = emitter->location;
    if (emitter->site->kind != SITE_FUNCTION && path->start != START_NAME)
        return fail(
            emitter->error, -ESRCH,
            "'%.*s' has no type there; use offsets, as in *(arg1+8):u32, or a variable's name",
            path->name.length, path->name.start);
    const struct extent *function = object_extent_at(location.object, location.address);
    int status = parameters_read(location, made, emitter->error);
    if (emitter->site->kind == SITE_FUNCTION || status == -ENOMEM ||
        (function && function->start == location.address))
        return status;
    char name[NAME_LIMIT];
    snprintf(name, sizeof name, "%.*s", path->name.length, path->name.start);
    return object_variables_at(location.object, location.address, name,
                               &(*made)->signature.parameters)
               ? 0
               : status;
}

int emit_typed_path(struct emitter *emitter, const struct path *path, bool has_length,
                    size_t *steps_taken) {
    struct parameters *parameters = NULL;
    struct value value;
    int status = read_place(emitter, path, &parameters)
                     ?: start_at(emitter, parameters, path, &value)
                     ?: follow(emitter, value, path, has_length, steps_taken);
    free(parameters);
    return status;
}

// ---- Strings that are given by a register

static bool has_own_length(struct type type) {
    if (type.kind == TYPE_POINTER)
        type = type_target(&type);
    return container_of(type).is_text;
}

static int emit_if_string(struct emitter *emitter, const struct path *path, struct type type,
                          const struct location *location) {
    if (!has_own_length(type))
        return 0;
    struct value value = value_at(emitter, path->name, type, location, path->start == START_RESULT);
    return show(emitter, value, SUFFIX_TEXT, false) ?: 1;
}

int emit_string_at_word(struct emitter *emitter, const struct path *path) {
    struct parameters *parameters = NULL;
    int status = parameters_read(emitter->location, &parameters, emitter->error);
    if (status < 0) {
        free(parameters);
        return status;
    }
    const struct scope_variables *variables = &parameters->signature.parameters;
    int number = argument_register(path->argument, false);
    status = -ESRCH;
    if (path->start == START_RESULT && parameters->result.count)
        status = emit_if_string(emitter, path, parameters->signature.result, &parameters->result);
    for (size_t i = 0; path->start != START_RESULT && status == -ESRCH && i < variables->count; i++)
        if (number != NO_REGISTER && location_uses_register(&variables->items[i].location, number))
            status = emit_if_string(emitter, path, variables->items[i].type,
                                    &variables->items[i].location);
    free(parameters);
    return status;
}
