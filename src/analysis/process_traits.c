#include "analysis/process_traits.h"

#include <errno.h>
#include <string.h>

#include "analysis/traits.h"
#include "base/text.h"
#include "binary/linking.h"

enum { MAX_SCANNED_BYTES = 8 << 20, MAX_SETJMPS = 1024 };

static const char *const setjmps[] = {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", NULL};

bool is_system_library(const struct object *object) {
    return is_c_library(object) ||
           is_library_among(object,
                            " libgcc_s libstdc++ libatomic libcrypto libssl libcrypt libgcrypt "
                            "libgpg-error libjemalloc libtcmalloc libtcmalloc_minimal "
                            "libsystemd libcap liblzma libzstd liblz4 libz ");
}

static void read_imports(struct object *object, struct process_traits *traits) {
    // A handler can leave a signal stack behind for longjmp to use as a coroutine's.
    traits->switches_stacks |=
        USES_ANY(object, "swapcontext", "setcontext", "makecontext", "jump_fcontext",
                 "ASYNC_start_job") ||
        (USES_ANY(object, "sigaltstack") && object_uses_any(object, longjmps));
    traits->exits_threads |= USES_ANY(object, "pthread_exit", "thrd_exit");
    traits->may_get_code |=
        USES_ANY(object, "dlopen", "dlmopen", "execve", "execv", "execvp", "execvpe", "execl",
                 "execle", "execlp", "fexecve", "execveat") ||
        hides_what_it_uses(object);
}

static uint64_t code_bytes(struct object *object) {
    uint64_t bytes = 0;
    struct extents code = object_code(object);
    list_each (section, &code)
        bytes += section->end - section->start;
    return bytes;
}

// A function that calls both setjmp and longjmp is probably the switch between two coroutines.
static int jumps_both_ways(struct code_index *index) {
    struct references saves = {0}, jumps = {0};
    int found = code_references_to_names(index, setjmps, &saves) &&
                        code_references_to_names(index, longjmps, &jumps)
                    ? 0
                    : -ENOMEM;
    for (size_t i = 0; !found && i < saves.count && i < MAX_SETJMPS; i++) {
        const struct extent *saver =
            object_extent_at(code_index_object(index), saves.items[i].source);
        list_each (jump, &jumps)
            found |= saver && saves.items[i].kind == FOUND_CALL && jump->source >= saver->start &&
                     jump->source < saver->end;
    }
    list_free(&saves);
    list_free(&jumps);
    return found;
}

int object_switches_stacks(struct routines *routines, struct object *object) {
    struct code_index *index = routines_index(routines, object);
    if (!index)
        return -ENOMEM;
    struct extents loaders = code_stack_loaders(index);
    list_each (loader, &loaders) {
        const struct routine *routine = routine_at(routines, object, loader->start);
        if (!routine || (routine->traits & (TRAIT_SWITCHES | TRAIT_UNREADABLE)))
            return routine ? 1 : -ENOMEM;
    }
    return jumps_both_ways(index);
}

bool read_process_traits(struct routines *routines, const struct address_space *space,
                         struct process_traits *traits) {
    *traits = (struct process_traits){0};
    list_each (loaded, &space->objects) {
        if (object_facts(loaded->object)->go)
            traits->go = traits->may_get_code = true;
        if (!is_system_library(loaded->object))
            read_imports(loaded->object, traits);
    }
    list_each (loaded, &space->objects) {
        if (traits->switches_stacks || traits->go || is_system_library(loaded->object) ||
            code_bytes(loaded->object) > MAX_SCANNED_BYTES)
            continue;
        int switches = object_switches_stacks(routines, loaded->object);
        if (switches < 0)
            return false;
        traits->switches_stacks = switches;
    }
    return true;
}
