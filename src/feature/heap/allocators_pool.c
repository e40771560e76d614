// The syntax of --allocator: FUNCTION(KEY=SOURCE,...),...
#include <ctype.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "feature/heap/allocators.h"

static int fail_syntax(struct ebprof_error *error, const char *text, const char *cause) {
    return fail_usage(error,
                      "--allocator '%s': %s; write it as 'ALLOC(size=argN),FREE(ptr=argN)', or "
                      "with sources, as in 'ALLOC(size=n,label=owner->name)'",
                      text, cause);
}

static bool take(const char **at, const char *word) {
    const char *next = *at;
    while (isspace((unsigned char)*next))
        next++;
    if (!text_starts_with(next, word))
        return false;
    *at = next + strlen(word);
    return true;
}

// It ends at a comma or a parenthesis that is not its own, or at a sign that multiplies.
static size_t source_length(const char *text) {
    bool follows_operand = false;
    size_t length = 0;
    for (int depth = 0; text[length]; length++) {
        char byte = text[length];
        if (!depth && (byte == ',' || byte == ')' || (byte == '*' && follows_operand)))
            break;
        depth += (byte == '(') - (byte == ')');
        follows_operand = byte == ' ' ? follows_operand : byte != '*';
    }
    return length;
}

// The number of an argument that needs no program to read it, or HEAP_FROM_SOURCE.
static unsigned plain_argument(const struct path *path, enum fetch_use use, union heap_role *role) {
    bool is_int = use == FETCH_FOR_SIZE && path->bytes == sizeof(uint32_t);
    if (use == FETCH_FOR_LABEL || path->start != START_ARGUMENT || path->step_count ||
        path->argument >= HEAP_LAST_ARGUMENT || (path->suffix && !is_int))
        return HEAP_FROM_SOURCE;
    role->size_is_int |= is_int;
    return path->argument + 1;
}

// Returns what a role has for it, or a negative errno.
static int take_source(const char **at, enum fetch_use use, struct pool_function *function,
                       struct ebprof_error *error) {
    take(at, "");
    size_t length = source_length(*at);
    struct fetch_rule *rule = calloc(1, sizeof *rule + length + 1);
    if (!rule)
        return fail_memory(error);
    rule->option = "--allocator";
    rule->text = memcpy(rule + 1, *at, length);
    rule->is_value = use != FETCH_FOR_LABEL;
    *at += length;
    int status = source_parse(rule->text, rule->option, rule->is_value, &rule->source, error);
    if (status == 0 && rule->is_value && source_reads_result(&rule->source))
        status = fail_usage(error,
                            "--allocator cannot read '%s': size and ptr are read at the entry, and "
                            "only a label can come from ret",
                            rule->text);
    status = status ?: (int)plain_argument(&rule->source.path, use, &function->role);
    if (status == HEAP_FROM_SOURCE)
        function->rules[use - FETCH_FOR_LABEL] = rule;
    else
        free(rule);
    return status;
}

static int take_item(const char *text, const char **at, struct pool_function *function,
                     struct ebprof_error *error) {
    union heap_role *role = &function->role;
    enum fetch_use use = take(at, "size")    ? FETCH_FOR_SIZE
                         : take(at, "ptr")   ? FETCH_FOR_POINTER
                         : take(at, "label") ? FETCH_FOR_LABEL
                                             : FETCH_USES;
    if (use == FETCH_USES || !take(at, "="))
        return fail_syntax(error, text, "size=, ptr= or label= is expected");
    if ((use == FETCH_FOR_SIZE && role->size) || (use == FETCH_FOR_POINTER && role->pointer) ||
        function->rules[use - FETCH_FOR_LABEL])
        return fail_syntax(error, text, "a function has the same key twice");
    int first = take_source(at, use, function, error);
    int second = first > 0 && use == FETCH_FOR_SIZE && take(at, "*")
                     ? take_source(at, FETCH_FOR_COUNT, function, error)
                     : 0;
    if (first < 0 || second < 0)
        return first < 0 ? first : second;
    if (use == FETCH_FOR_POINTER)
        role->pointer = (unsigned)first;
    if (use == FETCH_FOR_SIZE)
        role->size = (unsigned)first, role->count = (unsigned)second;
    return 0;
}

// Reads what follows a function's opening parenthesis, up to and with the closing one.
static int take_role(const char *text, const char **at, struct pool_function *function,
                     struct ebprof_error *error) {
    do {
        int status = take_item(text, at, function, error);
        if (status)
            return status;
    } while (take(at, ","));
    union heap_role *role = &function->role;
    role->kind = !role->size ? HEAP_FREE : role->pointer ? HEAP_REALLOCATE : HEAP_ALLOCATE;
    if (!role->size && function->rules[0])
        return fail_syntax(error, text, "a label needs a size beside it");
    if (!take(at, ")") || (role->pointer == role->size && role->size != HEAP_FROM_SOURCE))
        return fail_syntax(error, text, "the arguments of a function are malformed");
    return 0;
}

static void pool_function_clear(struct pool_function *function) {
    patterns_free(&function->patterns);
    for (size_t i = 0; i < ALLOCATOR_USES; i++)
        free(function->rules[i]);
}

// A C++ name has parentheses and commas of its own, but no equals sign inside them.
static const char *find_role(const char *text) {
    const char *opening = NULL;
    for (; *text; text++) {
        if (*text == '(')
            opening = text;
        else if (*text == ')')
            opening = NULL;
        else if (*text == '=' && opening)
            return opening;
    }
    return NULL;
}

static int add_function(struct allocators *allocators, const char *text, const char **at,
                        unsigned allocator, struct ebprof_error *error) {
    take(at, "");
    const char *start = *at, *end = find_role(start);
    if (!end)
        return fail_syntax(error, text, "a function has no (size=argN) or (ptr=argN)");
    struct pool_function function = {.role.allocator = allocator};
    *at = end + 1;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    if (end == start)
        return fail_syntax(error, text, "a function has no name");

    char *name = strndup(start, (size_t)(end - start));
    int status = take_role(text, at, &function, error)
                     ?: name ? patterns_parse(name, &function.patterns, error)
                             : fail_memory(error);
    free(name);
    status = status ?: patterns_refuse_points(&function.patterns, "--allocator: ", error);
    if (!status && function.patterns.count != 1)
        status = fail_syntax(error, text, "each function needs its own arguments");
    if (!status && !list_push(&allocators->pool_functions, function))
        status = fail_memory(error);
    if (status)
        pool_function_clear(&function);
    return status;
}

// A pool goes by its first function that allocates.
static int name_pool(struct allocators *allocators, const char *text, unsigned allocator,
                     struct ebprof_error *error) {
    list_each (function, &allocators->pool_functions) {
        if (function->role.allocator != allocator || function->role.kind == HEAP_FREE)
            continue;
        const struct pattern *pattern = &function->patterns.items[0];
        char *name = strdup(pattern->name ? pattern->name : pattern->text);
        if (name && list_push(&allocators->pool_names, name))
            return 0;
        free(name);
        return fail_memory(error);
    }
    return fail_syntax(error, text, "no function allocates");
}

int allocators_add_pool(struct allocators *allocators, const char *text,
                        struct ebprof_error *error) {
    unsigned allocator = HEAP_FIRST_POOL + (unsigned)allocators->pool_names.count;
    if (allocator >= HEAP_MAX_ALLOCATORS)
        return fail_usage(error, "--allocator can be given at most %d times",
                          HEAP_MAX_ALLOCATORS - HEAP_FIRST_POOL);
    const char *at = text;
    do {
        int status = add_function(allocators, text, &at, allocator, error);
        if (status)
            return status;
    } while (take(&at, ","));
    take(&at, "");
    if (*at)
        return fail_syntax(error, text, "a comma is missing");
    return name_pool(allocators, text, allocator, error);
}

void allocators_clear(struct allocators *allocators) {
    list_each (name, &allocators->pool_names) {
        free(*name);
    }
    list_each (function, &allocators->pool_functions) {
        pool_function_clear(function);
    }
    list_free(&allocators->pool_names);
    list_free(&allocators->pool_functions);
}
