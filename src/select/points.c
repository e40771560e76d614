#include "select/points.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "select/pattern_match.h"

#define USDT_PREFIX "usdt:"

// ---- Syntax

// The last colon before `end`; NULL if there is none.
static const char *colon_before(const char *text, const char *end) {
    return memrchr(text, ':', (size_t)(end - text));
}

static bool copy_object(struct pattern *pattern, const char *start, const char *end) {
    return !end || (pattern->object = strndup(start, (size_t)(end - start)));
}

// With only one part after it, "usdt" is the name of an object.
static bool is_usdt(const char *text) {
    return text_starts_with(text, USDT_PREFIX) && !strstr(text, "::") &&
           (strchr(text + strlen(USDT_PREFIX), ':') || strcmp(text, USDT_PREFIX "*") == 0);
}

static int parse_usdt(struct pattern *pattern, struct ebprof_error *error) {
    const char *rest = pattern->text + strlen(USDT_PREFIX);
    rest = strchr(rest, ':') ? rest : "*:*";
    const char *provider_end = strrchr(rest, ':'), *object_end = colon_before(rest, provider_end);
    if (!provider_end[1])
        return fail_usage(error, "'%s' names no probe; write usdt:[OBJECT:]PROVIDER:NAME",
                          pattern->text);
    pattern->point.kind = POINT_USDT;
    pattern->name = text_format(USDT_PREFIX "%s", object_end ? object_end + 1 : rest);
    if (!pattern->name || !copy_object(pattern, rest, object_end))
        return fail_memory(error);
    pattern->glob = strpbrk(pattern->name, "*?[");
    return 0;
}

// FILE:* could also be OBJECT:*.
static bool ends_as_source(const char *text, const char *end) {
    static const char *const endings[] = {".c",  ".cc",  ".cpp", ".cxx", ".h",
                                          ".hh", ".hpp", ".rs",  ".go"};
    const char *dot = memrchr(text, '.', (size_t)(end - text));
    for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
        if ((size_t)(end - dot) == strlen(endings[i]) && text_starts_with(dot, endings[i]))
            return true;
    return false;
}

static bool is_line(const char *text) {
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || colon[-1] == ':' || !colon[1])
        return false;
    return !colon[1 + strspn(colon + 1, "0123456789")] ||
           (strcmp(colon, ":*") == 0 && ends_as_source(text, colon));
}

static int parse_line(struct pattern *pattern, struct ebprof_error *error) {
    const char *text = pattern->text, *file_end = strrchr(text, ':');
    const char *object_end = colon_before(text, file_end);
    const char *file = object_end ? object_end + 1 : text;
    unsigned long line = strtoul(file_end + 1, NULL, 10);
    pattern->glob = file_end[1] == '*';
    if (object_end == text || (!pattern->glob && (line < 1 || line > INT32_MAX)))
        return fail_usage(error, "'%s' names no line; write [OBJECT:]FILE:LINE, counting from 1",
                          text);
    pattern->point = (struct point){POINT_LINE, (uint32_t)line};
    pattern->name =
        pattern->glob ? strdup(file) : text_format("%.*s:%lu", (int)(file_end - file), file, line);
    return pattern->name && copy_object(pattern, text, object_end) ? 0 : fail_memory(error);
}

int point_pattern_parse(struct pattern *pattern, struct ebprof_error *error) {
    if (is_usdt(pattern->text))
        return parse_usdt(pattern, error);
    return is_line(pattern->text) ? parse_line(pattern, error) : 0;
}

int patterns_refuse_points(const struct patterns *patterns, const char *label,
                           struct ebprof_error *error) {
    list_each (pattern, patterns)
        if (pattern->point.kind)
            return fail_usage(error,
                              "%s%s is a point in the code, which is not called and does not "
                              "return; name a function",
                              label, pattern->text);
    return 0;
}

// ---- Matching

// DTrace writes a dash for two underscores, and so do programs' manuals.
static bool is_dtrace_spelling(const char *wanted, const char *name) {
    for (; *wanted; wanted++, name++) {
        if (*wanted == '-' && text_starts_with(name, "__"))
            name++;
        else if (*wanted != *name)
            return false;
    }
    return !*name;
}

bool point_name_fits(const struct pattern *pattern, const char *name) {
    return pattern->glob ? glob_matches(pattern->name, name)
                         : is_dtrace_spelling(pattern->name, name);
}

char *usdt_row_name(const struct usdt_probe *probe) {
    return text_format(USDT_PREFIX "%s:%s", probe->provider, probe->name);
}

static bool select_usdt(struct object *object, const struct pattern *pattern,
                        struct selection *selection) {
    struct usdt_probes probes = object_usdt_probes(object);
    list_each (probe, &probes) {
        struct selected selected = {.location = {object, probe->address},
                                    .name = usdt_row_name(probe),
                                    .by_name = !pattern->glob,
                                    .skipped = probe->flaw,
                                    .point.kind = POINT_USDT};
        bool fits = selected.name && pattern_fits_name(pattern, selected.name);
        if (fits && list_push(selection, selected))
            continue;
        bool failed = fits || !selected.name;
        free(selected.name);
        if (failed)
            return false;
    }
    return true;
}

// A pattern for functions leaves out no point, or "-x '*_start'" would take USDT probes too.
static void drop_excluded(const struct address_space *space, const struct patterns *excluded,
                          struct selection *selection, size_t first) {
    size_t kept = first;
    for (size_t i = first; i < selection->count; i++) {
        struct selected *selected = &selection->items[i];
        bool is_excluded = false;
        list_each (pattern, excluded)
            is_excluded |= pattern->point.kind && pattern_fits_name(pattern, selected->name) &&
                           pattern_fits_loaded(pattern, space, selected->location.object);
        if (is_excluded)
            free(selected->name);
        else
            selection->items[kept++] = *selected;
    }
    selection->count = kept;
}

int select_points(const struct address_space *space, struct object *object,
                  const struct patterns *patterns, const struct patterns *excluded, bool *matched,
                  struct selection *selection, struct ebprof_error *error) {
    size_t first = selection->count;
    list_each (pattern, patterns) {
        if (!pattern->point.kind || !pattern_fits_loaded(pattern, space, object))
            continue;
        size_t before = selection->count;
        if (!(pattern->point.kind == POINT_USDT ? select_usdt : select_lines)(object, pattern,
                                                                              selection))
            return fail_memory(error);
        if (matched && selection->count > before)
            matched[pattern - patterns->items] = true;
    }
    if (excluded)
        drop_excluded(space, excluded, selection, first);
    return 0;
}
