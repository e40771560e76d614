#include "analysis/process_traits.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "binary/linking.h"

// A process that is known not to be plain C gains little from a scan of more code than this.
enum { MAX_NEEDLESS_SCAN = 8 << 20 };
enum { MAX_SETJMPS = 1024 };

static const char *const setjmps[] = {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", NULL};
static const char *const longjmps[] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", NULL};

#define IMPORTS_ANY(object, ...) first_import(object, (const char *const[]){__VA_ARGS__, NULL})

// A static program imports nothing, but has the functions that it uses.
static const char *first_import(struct object *object, const char *const *names) {
    bool is_static = !object_needed(object).count && !object_facts(object)->soname;
    for (; *names; names++)
        if (object_imports(object, *names) || (is_static && object_symbol_named(object, *names)))
            return *names;
    return NULL;
}

static void not_plain(struct process_traits *traits, const struct object *object, const char *what,
                      const char *detail) {
    if (!traits->not_plain[0])
        snprintf(traits->not_plain, sizeof traits->not_plain, "%.60s %s%s",
                 text_file_name(object_facts(object)->path), what, detail);
}

static bool needs_cxx_library(struct object *object) {
    struct ebprof_strings needed = object_needed(object);
    list_each (name, &needed)
        if (text_starts_with(*name, "libstdc++") || text_starts_with(*name, "libc++"))
            return true;
    return false;
}

static bool imports_cxx(struct object *object) {
    struct slots slots = object_slots(object);
    list_each (slot, &slots)
        if (slot->symbol && !slot->target && text_starts_with(slot->symbol, "_Z"))
            return true;
    return false;
}

static void read_imports(struct object *object, struct process_traits *traits) {
    const char *name =
        IMPORTS_ANY(object, "__cxa_throw", "__cxa_rethrow", "__cxa_begin_catch",
                    "_Unwind_RaiseException", "_Unwind_Resume", "_Unwind_ForcedUnwind");
    if (object_facts(object)->exception_tables)
        not_plain(traits, object, "has exception tables", "");
    if (name)
        not_plain(traits, object, "uses ", name);
    if (needs_cxx_library(object) && imports_cxx(object))
        not_plain(traits, object, "calls C++ code", "");

    bool signal_stack = IMPORTS_ANY(object, "sigaltstack");
    name = IMPORTS_ANY(object, "swapcontext", "setcontext", "makecontext", "jump_fcontext",
                       "ASYNC_start_job");
    // A handler can leave a signal stack behind for longjmp to use as a coroutine's.
    if (!name && signal_stack && first_import(object, longjmps))
        name = "sigaltstack with longjmp";
    if (name)
        not_plain(traits, object, "uses ", name);
    traits->switches_stacks |= name != NULL;
    traits->uses_signal_stack |= signal_stack;
    traits->sets_handlers |=
        !!IMPORTS_ANY(object, "sigaction", "signal", "__sysv_signal", "sigset");
    traits->cancels_threads |= !!IMPORTS_ANY(object, "pthread_cancel");
    traits->sets_cancel_type |= !!IMPORTS_ANY(object, "pthread_setcanceltype");
    traits->exits_threads |= !!IMPORTS_ANY(object, "pthread_exit", "thrd_exit");
    traits->forks |= !!IMPORTS_ANY(object, "fork", "_Fork", "daemon", "clone", "forkpty");
    traits->may_use_seccomp |= !!IMPORTS_ANY(object, "prctl", "syscall", "seccomp_load");
    traits->may_get_code |=
        !!IMPORTS_ANY(object, "dlopen", "dlmopen", "execve", "execv", "execvp", "execvpe", "execl",
                      "execle", "execlp", "fexecve", "execveat");
    // A static program that has been stripped shows nothing of what it can do.
    traits->may_get_code |= !object_needed(object).count && !object_facts(object)->soname &&
                            !object_symbol_named(object, "main");
    if (object_damage(object))
        not_plain(traits, object, "has a damaged ", object_damage(object));
}

static uint64_t code_bytes(struct object *object) {
    uint64_t bytes = 0;
    struct extents code = object_code(object);
    list_each (section, &code)
        bytes += section->end - section->start;
    return bytes;
}

// An import's address is taken if it is stored in data, or has a slot that nothing calls through.
static bool read_pointers(struct routines *routines, struct object *object,
                          struct process_traits *traits) {
    struct code_index *index = routines_index(routines, object);
    struct slots slots = object_slots(object);
    struct references calls = {0};
    bool whole = index;
    list_each (slot, &slots) {
        if (!whole || !slot->symbol || slot->target ||
            !(known_function(slot->symbol, NULL).traits & TRAIT_READS_RETURN))
            continue;
        calls.count = 0;
        whole = code_references_to_import(index, slot->symbol, &calls);
        traits->points_at_return_reader |= !slot->got || !calls.count;
    }
    list_free(&calls);
    return whole;
}

// A function that calls both setjmp and longjmp is probably the switch between two coroutines.
static bool read_setjmps(struct code_index *index, struct process_traits *traits) {
    struct object *object = code_index_object(index);
    struct references saves = {0}, jumps = {0};
    bool whole = code_references_to_names(index, setjmps, &saves) &&
                 code_references_to_names(index, longjmps, &jumps);
    for (size_t i = 0; i < saves.count && i < MAX_SETJMPS; i++) {
        const struct extent *saver = object_extent_at(object, saves.items[i].source);
        list_each (jump, &jumps)
            traits->switches_stacks |= saver && saves.items[i].kind == FOUND_CALL &&
                                       jump->source >= saver->start && jump->source < saver->end;
    }
    if (traits->switches_stacks)
        not_plain(traits, object, "may switch stacks by setjmp and longjmp", "");
    list_free(&saves);
    list_free(&jumps);
    return whole;
}

static bool read_code(struct routines *routines, struct object *object,
                      struct process_traits *traits) {
    if (!traits->not_plain[0] && !read_pointers(routines, object, traits))
        return false;
    if (traits->switches_stacks || traits->go ||
        (traits->not_plain[0] && code_bytes(object) > MAX_NEEDLESS_SCAN))
        return true;
    struct code_index *index = routines_index(routines, object);
    if (!index || !read_setjmps(index, traits))
        return false;
    struct extents loaders = code_stack_loaders(index);
    list_each (loader, &loaders) {
        const struct routine *routine = routine_at(routines, object, loader->start);
        if (!routine)
            return false;
        if (routine->traits & (TRAIT_SWITCHES | TRAIT_UNREADABLE)) {
            not_plain(traits, object, "has code that switches stacks", "");
            traits->switches_stacks = true;
            break;
        }
    }
    return true;
}

bool read_process_traits(struct routines *routines, const struct address_space *space,
                         struct process_traits *traits) {
    *traits = (struct process_traits){0};
    list_each (loaded, &space->objects) {
        if (object_facts(loaded->object)->go) {
            not_plain(traits, loaded->object, "is Go", "");
            traits->go = traits->may_get_code = true;
        }
        if (!is_system_library(loaded->object))
            read_imports(loaded->object, traits);
    }
    if (!traits->not_plain[0] && (space->process.generated_code || space->unreadable.count))
        snprintf(traits->not_plain, sizeof traits->not_plain, "the process has code that %s",
                 space->unreadable.count ? "cannot be read" : "it made itself");
    list_each (loaded, &space->objects)
        if (!is_system_library(loaded->object) && !read_code(routines, loaded->object, traits))
            return false;
    return true;
}
