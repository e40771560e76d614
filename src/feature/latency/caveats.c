#include "feature/latency/caveats.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/process_traits.h"
#include "analysis/split_part.h"
#include "base/text.h"
#include "session/journal.h"

enum { MAX_NAMED = 5 };

// As __libc_malloc is for malloc, and a thunk for its method.
static bool is_spelling_of(const char *variant, const char *name) {
    return (*variant == '_' && strstr(variant, name)) ||
           (strstr(variant, "thunk to ") && text_ends_with(variant, name)) ||
           (text_starts_with(variant, name) && variant[strlen(name)] == '.');
}

// The name of another function that a compiler or linker has folded into this one, for the caller
// to free; or NULL. Nothing tells that from an alias, which is all that system libraries have.
static char *find_twin(const struct selected *function) {
    struct object *object = function->location.object;
    struct symbols aliases = object_aliases_at(object, function->location.address);
    if (aliases.count < 2 || is_system_library(object))
        return NULL;
    list_each (alias, &aliases) {
        char *name = alias->old_version || strchr(alias->raw_name, '$')
                         ? NULL
                         : name_display(alias->raw_name, object_facts(object)->go);
        if (name && strcmp(name, function->name) != 0 && !is_spelling_of(name, function->name) &&
            !is_spelling_of(function->name, name))
            return name;
        free(name);
    }
    return NULL;
}

void caveats_tell(const struct session *session, const struct selection *selection) {
    size_t twins = 0, parts = 0;
    list_each (function, selection) {
        if (function->skipped || function->point.kind)
            continue;
        char *twin = find_twin(function);
        if (twin && twins++ < MAX_NAMED)
            warn(session->journal,
                 "%s shares its code with %s, as an alias or because the two were folded into one; "
                 "its row has the calls of both",
                 function->name, twin);
        free(twin);
        elf_address part = find_shared_part(targets_routines(session->targets), function->location);
        const char *file = text_file_name(object_facts(function->location.object)->path);
        if (part && parts++ < MAX_NAMED)
            warn_of_misses(
                session->journal,
                "calls may bypass the entry of %s: after a test it goes on in unnamed code that "
                "others call too; time that with -f %s+0x%" PRIx64 ", or install debug symbols",
                function->name, file, part);
    }
    if (twins > MAX_NAMED)
        warn(session->journal, "%zu more functions share their code with others",
             twins - MAX_NAMED);
    if (parts > MAX_NAMED)
        warn(session->journal, "calls may bypass the entries of %zu more functions",
             parts - MAX_NAMED);
}
