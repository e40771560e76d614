#include "trail.h"

#include <string.h>

// A function with no symbol is named "FILE+0xADDRESS".
static const char *name_in_file(const struct entry *entry) {
    const char *file = text_file_name(entry->object);
    size_t length = strlen(file);
    bool nameless =
        text_starts_with(entry->name, file) && text_starts_with(entry->name + length, "+0x");
    return nameless ? entry->name + length + 1 : entry->name;
}

// The target chose these names, and "@FILE" in a list of patterns would have us read that file.
static bool may_name_a_file(const char *pattern) {
    const char *comma = strchr(pattern, ',');
    return (pattern[0] != '/' && !text_starts_with(pattern, "py:")) ||
           (comma && strchr(comma, '@'));
}

static bool has_step(const struct trail *trail, const char *pattern) {
    list_each (step, trail)
        if (strcmp(step->pattern, pattern) == 0)
            return true;
    return false;
}

const char *trail_push(struct trail *trail, const struct entry *entry, bool was_timed, int tab) {
    if (!entry || !entry->object)
        return "select a function of the program first";
    const char *scope = text_is_python_source(entry->object) ? "py" : entry->object;
    char *pattern = text_format("%s:%s", scope, name_in_file(entry));
    const char *refusal = "out of memory";
    if (!pattern)
        return refusal;
    if (may_name_a_file(pattern))
        refusal = "this function cannot be chosen by its name and file; press a to type a pattern";
    else if (has_step(trail, pattern))
        refusal = "its callees are timed already; select one of them to go further";
    else if (list_push(trail, (struct step){pattern, pattern + strlen(scope) + 1, was_timed, tab}))
        return NULL;
    free(pattern);
    return refusal;
}

const struct step *trail_last(const struct trail *trail) {
    return &trail->items[trail->count - 1];
}

void trail_pop(struct trail *trail) {
    free(trail->items[--trail->count].pattern);
}

void trail_free(struct trail *trail) {
    while (trail->count)
        trail_pop(trail);
    list_free(trail);
}
