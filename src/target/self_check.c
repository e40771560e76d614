#include "target/self_check.h"

#include <string.h>

#include "base/text.h"
#include "target/arch/arch.h"

#define FIPS_SETTING "fips140="
#define FIPS_PACKAGE "crypto/internal/fips140"

// The last setting counts, and the environment's come after the program's own.
static bool has_fips_on(const struct process *process, struct object *program) {
    char *lists[] = {object_go_default_settings(program), process_variable(process, "GODEBUG")};
    bool on = false;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        char *rest = lists[i];
        for (const char *setting; (setting = strsep(&rest, ","));)
            if (text_starts_with(setting, FIPS_SETTING))
                on = setting[strlen(FIPS_SETTING)] && strcmp(setting, FIPS_SETTING "off") != 0;
        free(lists[i]);
    }
    return on;
}

struct extent space_find_checked_code(const struct address_space *space) {
    struct object *program = space->objects.count ? space->objects.items[0].object : NULL;
    struct extent module = {0};
    if (!program || !object_facts(program)->go || !has_fips_on(&space->process, program))
        return module;
    struct symbols symbols = object_symbols(program);
    list_each (symbol, &symbols)
        if (text_starts_with(symbol->raw_name, FIPS_PACKAGE ".") ||
            text_starts_with(symbol->raw_name, FIPS_PACKAGE "/"))
            module =
                (struct extent){module.start ?: symbol->address, symbol->address + symbol->size};
    return module;
}

// Each of its tools is a static program that is named after the platform.
bool space_is_valgrind(const struct address_space *space) {
    const struct object_facts *program =
        space->objects.count ? object_facts(space->objects.items[0].object) : NULL;
    char *launcher =
        program && !program->interpreter && text_ends_with(program->path, VALGRIND_TOOL_SUFFIX)
            ? process_variable(&space->process, "VALGRIND_LAUNCHER")
            : NULL;
    bool found = launcher;
    free(launcher);
    return found;
}
