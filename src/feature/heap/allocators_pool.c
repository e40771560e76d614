// The syntax of --allocator: FUNCTION(KEY=argN,...),...
#include <ctype.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "feature/heap/allocators.h"

enum { REGISTER_ARGUMENTS = 6 };

static int fail_syntax(struct ebprof_error *error, const char *text, const char *cause) {
    return fail_usage(error,
                      "--allocator '%s': %s; write it as 'ALLOC(size=argN),FREE(ptr=argN)', with N "
                      "from 1 to %d",
                      text, cause, REGISTER_ARGUMENTS);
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

// 0 unless it is an argument that a register holds.
static unsigned take_argument(const char **at) {
    if (!take(at, "arg") || **at < '1' || **at > '0' + REGISTER_ARGUMENTS)
        return 0;
    return (unsigned)(*(*at)++ - '0');
}

static bool take_size(const char **at, union heap_role *role) {
    if (role->size || !take(at, "=") || !(role->size = take_argument(at)))
        return false;
    role->size_is_int = take(at, ":u32") || take(at, ":i32");
    return !take(at, "*") || (role->count = take_argument(at));
}

// Reads what follows a function's opening parenthesis, up to and with the closing one.
static bool take_role(const char **at, union heap_role *role) {
    do {
        bool good = take(at, "size") ? take_size(at, role)
                                     : take(at, "ptr") && !role->pointer && take(at, "=") &&
                                           (role->pointer = take_argument(at));
        if (!good)
            return false;
    } while (take(at, ","));
    role->kind = !role->size ? HEAP_FREE : role->pointer ? HEAP_REALLOCATE : HEAP_ALLOCATE;
    return take(at, ")") && role->pointer != role->size;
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
    if (!take_role(at, &function.role))
        return fail_syntax(error, text, "the arguments of a function are malformed");
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    if (end == start)
        return fail_syntax(error, text, "a function has no name");

    char *name = strndup(start, (size_t)(end - start));
    int status = name ? patterns_parse(name, &function.patterns, error) : fail_memory(error);
    free(name);
    if (!status && function.patterns.count != 1)
        status = fail_syntax(error, text, "each function needs its own arguments");
    if (!status && !list_push(&allocators->pool_functions, function))
        status = fail_memory(error);
    if (status)
        patterns_free(&function.patterns);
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
        patterns_free(&function->patterns);
    }
    list_free(&allocators->pool_names);
    list_free(&allocators->pool_functions);
}
