#include "feature/heap/allocators.h"

#include <stdio.h>
#include <string.h>

#include "analysis/routine.h"
#include "base/error.h"
#include "base/text.h"
#include "feature/heap/allocators_known.h"

enum { NO_ALLOCATOR = HEAP_MAX_ALLOCATORS };

// The first of these that an object has tells whose malloc it holds.
static const struct {
    const char *symbol;
    unsigned allocator;
} signs[] = {
    {"mallocx", HEAP_JEMALLOC},
    {"tc_malloc", HEAP_TCMALLOC},
    {"TCMallocInternalMalloc", HEAP_TCMALLOC},
    {"__libc_malloc_impl", HEAP_MUSL},
    {"__dls3", HEAP_MUSL},
    {"_int_malloc", HEAP_GLIBC},
    {"gnu_get_libc_version", HEAP_GLIBC},
    {"mi_malloc", HEAP_MIMALLOC},
    {"__TBB_malloc_proxy", HEAP_TBB},
};

const char *allocator_name(const struct allocators *allocators, unsigned allocator) {
    static const char *const names[HEAP_FIRST_POOL] = {
        [HEAP_GLIBC] = "glibc malloc",   [HEAP_MUSL] = "musl malloc",
        [HEAP_JEMALLOC] = "jemalloc",    [HEAP_TCMALLOC] = "tcmalloc",
        [HEAP_MIMALLOC] = "mimalloc",    [HEAP_OTHER_MALLOC] = "malloc",
        [HEAP_OWN_NEW] = "operator new", [HEAP_MMAP] = "mmap",
        [HEAP_TBB] = "tbbmalloc",        [HEAP_RUST] = "Rust allocator",
    };
    if (allocator < HEAP_FIRST_POOL)
        return names[allocator];
    size_t pool = allocator - HEAP_FIRST_POOL;
    return pool < allocators->pool_names.count ? allocators->pool_names.items[pool] : "unknown";
}

static const struct symbol *find_symbol(struct object *object, const char *prefix,
                                        const char *name) {
    char full_name[64];
    snprintf(full_name, sizeof full_name, "%s%s", prefix, name);
    return object_symbol_named(object, full_name);
}

// glibc's loader has stand-ins by these names, for use before the real ones are bound.
static bool is_loader(struct object *object) {
    const char *soname = object_facts(object)->soname;
    return soname && text_starts_with(soname, "ld-linux");
}

// One name alone may be a coincidence, but a static program has no free if it never calls it.
static bool has_family(struct object *object, const char *prefix) {
    bool allocates = find_symbol(object, prefix, "malloc") || find_symbol(object, prefix, "calloc");
    if (*prefix)
        return find_symbol(object, prefix, "mallocx") ||
               (allocates && find_symbol(object, prefix, "free") &&
                find_symbol(object, prefix, "realloc"));
    return allocates && !is_loader(object);
}

static unsigned plain_allocator(struct object *object) {
    if (!has_family(object, ""))
        return NO_ALLOCATOR;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (object_symbol_named(object, signs[i].symbol))
            return signs[i].allocator;
    return HEAP_OTHER_MALLOC;
}

static bool holds_family(struct object *object, const struct family *family) {
    if (!family->signs)
        return has_family(object, family->prefix);
    for (const char *const *sign = family->signs; *sign; sign++)
        if (find_symbol(object, family->prefix, *sign))
            return find_symbol(object, family->prefix, "free");
    return false;
}

static bool has_allocator(struct object *object) {
    for (const struct family *family = families; family->prefix; family++)
        if (holds_family(object, family))
            return true;
    return has_family(object, "") || allocators_has_rust(object);
}

// In a static program, only its name tells a function of the C library.
static bool is_linked_in_libc(struct code_location location) {
    static const char *const starts[] = {
        "pthread_create", "__pthread_", "allocate_stack", "__spawni", "__libc_", "__init_tls",
        "__copy_tls",     "__map_file", "_dl_",           "_nl_",     "_IO_",    "__gconv_",
    };
    const struct symbol *symbol = object_symbol_at(location.object, location.address);
    for (size_t i = 0; symbol && i < COUNT_OF(starts); i++)
        if (text_starts_with(symbol->raw_name, starts[i]))
            return true;
    return false;
}

bool allocators_is_runtime(struct code_location location) {
    struct object *object = location.object;
    const struct symbol *malloc_symbol = object_symbol_named(object, "malloc");
    // musl's library has no soname.
    bool library = object_facts(object)->soname || object_symbol_named(object, "__dls3");
    return is_loader(object) || (library && malloc_symbol && malloc_symbol->exported) ||
           (!object_facts(object)->interpreter && is_linked_in_libc(location));
}

// The one that a call of malloc reaches.
static unsigned process_allocator(const struct address_space *space) {
    list_each (loaded, &space->objects) {
        unsigned allocator = plain_allocator(loaded->object);
        if (allocator != NO_ALLOCATOR)
            return allocator;
    }
    return HEAP_OTHER_MALLOC;
}

struct search {
    struct allocators *allocators;
    const struct address_space *space;
    struct object *object;
    struct allocator_functions *found;
    const struct pool_function *pool; // That is being looked for; or NULL.
    struct routines *routines;        // Made when first needed.
};

static unsigned needed_arguments(union heap_role role) {
    unsigned from_one = 1U << role.pointer | 1U << role.size | 1U << role.count;
    if (role.kind == HEAP_MAP || role.kind == HEAP_REMAP)
        from_one |= 1U << 4; // The flags.
    if (role.kind == HEAP_REMAP)
        from_one |= 1U << 2; // The old size.
    return (from_one & ~(1U << HEAP_FROM_SOURCE)) >> 1;
}

// Takes over the function's name. False when out of memory.
static bool add_function(struct search *search, struct selected function, union heap_role role) {
    list_each (other, search->found) {
        if (other->function.location.object == function.location.object &&
            other->function.location.address == function.location.address) {
            free(function.name);
            return true;
        }
    }
    struct allocator_function added = {
        .function = function,
        .role = role,
        .pool = search->pool,
        .arguments = needed_arguments(role),
        .needs_result =
            role.kind != HEAP_FREE && role.kind != HEAP_FREE_ALL && role.kind != HEAP_UNMAP,
    };
    if (!function.name || !list_push(search->found, added)) {
        free(function.name);
        return false;
    }
    search->allocators->found |= 1U << role.allocator;
    return true;
}

static bool add_symbol(struct search *search, const struct symbol *symbol, union heap_role role,
                       unsigned allocator) {
    if (!symbol)
        return true;
    struct code_location location = {search->object, symbol->address};
    if (symbol->ifunc)
        location = space_resolve_ifunc(search->space, location);
    if (!location.object)
        return true;
    role.allocator = allocator;
    struct selected function = {
        .location = location,
        .raw_name = symbol->raw_name,
        .name = name_display(symbol->raw_name, false),
    };
    return add_function(search, function, role);
}

static bool add_table(struct search *search, const char *prefix, const struct named_role *table,
                      unsigned allocator) {
    for (const struct named_role *known = table; known && known->name; known++) {
        // glibc's reallocarray only passes the call on, to whichever realloc the process has.
        bool passes_on = allocator == HEAP_GLIBC && strcmp(known->name, "reallocarray") == 0;
        if (!add_symbol(search, find_symbol(search->object, prefix, known->name), known->role,
                        passes_on ? process_allocator(search->space) : allocator))
            return false;
    }
    return true;
}

// Beside another malloc, such names as strdup are not the family's.
static bool add_family(struct search *search, const struct family *family, unsigned plain) {
    bool is_alone = plain == NO_ALLOCATOR || plain == family->allocator;
    return add_table(search, family->prefix, c_functions, family->allocator) &&
           add_table(search, family->prefix, family->own, family->allocator) &&
           (!is_alone || add_table(search, "", family->unprefixed, family->allocator));
}

static bool add_rust(struct search *search) {
    struct rust_allocator rust;
    if (!allocators_find_rust(search->space, search->object, &rust))
        return false;
    search->found->may_be_inlined |= rust.may_be_inlined;
    for (size_t i = 0; i < rust.count; i++)
        if (!add_symbol(search, rust.functions[i].symbol, rust.functions[i].role, HEAP_RUST))
            return false;
    return true;
}

// Whether the operator new that calls reach may be the program's own.
static bool may_replace_new(const struct address_space *space) {
    list_each (loaded, &space->objects) {
        if (!object_symbol_named(loaded->object, "_Znwm"))
            continue;
        const char *soname = object_facts(loaded->object)->soname ?: "";
        unsigned beside = plain_allocator(loaded->object);
        return !text_starts_with(soname, "libstdc++.") && !text_starts_with(soname, "libc++") &&
               (beside == NO_ALLOCATOR || beside == HEAP_GLIBC || beside == HEAP_MUSL);
    }
    return false;
}

static bool add_operator(struct search *search, const struct symbol *symbol, union heap_role role,
                         unsigned allocator) {
    if (!symbol)
        return true;
    if (allocator == NO_ALLOCATOR)
        allocator = process_allocator(search->space);
    if (!symbol->ifunc && may_replace_new(search->space)) {
        if (!search->routines && !(search->routines = routines_new()))
            return false;
        if (allocators_stands_alone(search->routines, search->space,
                                    (struct code_location){search->object, symbol->address}))
            allocator = HEAP_OWN_NEW;
    }
    return add_symbol(search, symbol, role, allocator);
}

// The replaceable operators are every mix of these parts. Placement forms allocate nothing.
static bool add_operators(struct search *search, unsigned allocator) {
    static const char *const heads[] = {"_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"};
    static const char *const tails[] = {"", "St11align_val_t", "RKSt9nothrow_t",
                                        "St11align_val_tRKSt9nothrow_t"};
    for (size_t head = 0; head < COUNT_OF(heads); head++) {
        union heap_role role = {.kind = HEAP_FREE, .pointer = 1};
        if (text_starts_with(heads[head], "_Zn"))
            role = (union heap_role){.kind = HEAP_NEW, .size = 1};
        for (size_t tail = 0; tail < COUNT_OF(tails); tail++) {
            const struct symbol *symbol = find_symbol(search->object, heads[head], tails[tail]);
            if (!add_operator(search, symbol, role, allocator))
                return false;
        }
    }
    return true;
}

static bool add_known_functions(struct search *search) {
    if (is_loader(search->object))
        return true;
    unsigned plain = plain_allocator(search->object);
    if (plain != NO_ALLOCATOR && !add_table(search, "", c_functions, plain))
        return false;
    if (!add_operators(search, plain))
        return false;
    for (const struct family *family = families; family->prefix; family++)
        if (holds_family(search->object, family) && !add_family(search, family, plain))
            return false;
    return add_rust(search) && add_table(search, "", mapping_functions, HEAP_MMAP);
}

static int add_pool_function(struct search *search, struct pool_function *wanted,
                             struct ebprof_error *error) {
    struct selection selection = {0};
    int status = select_functions(search->space, search->object, &wanted->patterns,
                                  &(struct patterns){0}, &wanted->matched, &selection, error);
    list_each (selected, &selection) {
        // The rest of a split function is reached through its start, and has other arguments.
        if (status || selected->clone == CLONE_PART)
            continue;
        if (!add_function(search, *selected, wanted->role))
            status = fail_memory(error);
        selected->name = NULL;
    }
    selection_free(&selection);
    return status;
}

int allocators_find(struct allocators *allocators, const struct address_space *space,
                    struct object *object, struct allocator_functions *found,
                    struct ebprof_error *error) {
    struct search search = {allocators, space, object, found, NULL, NULL};
    bool whole = add_known_functions(&search);
    routines_free(search.routines);
    if (!whole)
        return fail_memory(error);
    list_each (wanted, &allocators->pool_functions) {
        search.pool = wanted;
        int status = add_pool_function(&search, wanted, error);
        if (status)
            return status;
    }
    return 0;
}

void allocator_functions_free(struct allocator_functions *found) {
    list_each (item, found) {
        free(item->function.name);
    }
    list_free(found);
}

int allocators_check_pools(const struct allocators *allocators,
                           const struct address_space *const *spaces, size_t count,
                           struct ebprof_error *error) {
    list_each (function, &allocators->pool_functions) {
        if (!function->matched)
            return select_explain_miss(spaces, count, &function->patterns.items[0], NULL, error);
    }
    return 0;
}

bool allocators_may_arrive(const struct address_space *space) {
    enum { PROGRAM_AND_LOADER = 2 };
    if (space->objects.count == 0 || space->objects.count > PROGRAM_AND_LOADER)
        return false;
    const struct object_facts *program = object_facts(space->objects.items[0].object);
    return program->interpreter || is_loader(space->objects.items[0].object);
}

enum heap_visibility allocators_visibility(const struct address_space *space,
                                           struct ebprof_error *why) {
    bool go = false, found = false;
    list_each (loaded, &space->objects) {
        go = go || object_facts(loaded->object)->go;
        found = found || has_allocator(loaded->object);
    }
    const struct process *process = &space->process;
    if (go && found) {
        error_set(why, -ENOENT, false,
                  "%s (%d) is a Go program, whose own heap has no allocator that ebprof knows: "
                  "only what its C code allocates is seen. Go's heap profile (runtime/pprof) has "
                  "the rest",
                  process->comm, process->pid);
        return HEAP_PARTLY_VISIBLE;
    }
    if (found)
        return HEAP_VISIBLE;
    error_set(why, -ENOENT, false, "%s (%d) has no allocator that ebprof knows: %s", process->comm,
              process->pid,
              go ? "it is a Go program, and Go manages its own heap. Use Go's heap profile "
                   "(runtime/pprof)"
                 : "no symbol is named malloc. If it is stripped, give --debug-file; if it has a "
                   "pool of its own, give --allocator");
    return HEAP_INVISIBLE;
}
