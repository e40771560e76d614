// The syntax of -f.
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "select/pattern_file.h"
#include "select/pattern_match.h"
#include "select/pattern_spelling.h"
#include "select/points.h"

static void pattern_clear(struct pattern *pattern) {
    free(pattern->text);
    free(pattern->object);
    free(pattern->name);
    name_forms_clear(&pattern->forms);
}

void patterns_free(struct patterns *patterns) {
    list_each (pattern, patterns)
        pattern_clear(pattern);
    list_free(patterns);
}

// The colon after OBJECT, or the plus of OBJECT+0xADDRESS as rows are named; NULL without one.
static const char *find_object_end(const char *text) {
    if (text_starts_with(text, "type:.")) // Go's generated functions.
        return NULL;
    const char *end = NULL;
    for (struct name_walk walk = {.at = text}; name_walk_next(&walk);) {
        if (walk.depth > 0)
            continue;
        if (text_starts_with(walk.at, ":::"))
            return walk.at;
        if ((*walk.at == ':' && walk.length == 1) || text_starts_with(walk.at, "+0x"))
            end = walk.at;
        if (end && text_starts_with(end, ":type:."))
            break;
    }
    return end;
}

// nm and objdump show names as "malloc@@GLIBC_2.2.5".
static void drop_symbol_version(char *name) {
    char *at = strchr(name, '@');
    if (!at || at == name)
        return;
    const char *version = at + strspn(at, "@");
    if (*version >= 'A' && *version <= 'Z')
        *at = '\0';
}

static int parse_address(const char *text, struct pattern *pattern, struct ebprof_error *error) {
    const char *digits = text + 2;
    size_t count = strspn(digits, "0123456789abcdefABCDEF");
    if (count == 0 || count > 16 || digits[count])
        return fail_usage(error, "'%s' is no address; write OBJECT:0x1a2b0, in hexadecimal",
                          pattern->text);
    pattern->address = strtoull(digits, NULL, 16);
    return 0;
}

static int parse_python(struct pattern *pattern, struct ebprof_error *error) {
    char *glob = pattern->python = pattern->text + strlen("py:");
    if (!*glob)
        return fail_usage(error, "'py:' names no function; for all of them, write 'py:*'");
    if (strpbrk(glob, ":/()") || *glob == '.' || text_ends_with(glob, "."))
        return fail_usage(error,
                          "'%.200s' is not of the form py:[MODULE.]QUALNAME, as "
                          "py:Model.forward and py:json.loads are",
                          pattern->text);
    return 0;
}

bool python_pattern_fits_row(const struct pattern *pattern, const char *name) {
    for (const char *rest = pattern->python; !glob_matches(rest, name); rest++)
        if (!(rest = strchr(rest, '.')))
            return false;
    return true;
}

static int parse_pattern(struct pattern *pattern, struct ebprof_error *error) {
    if (text_starts_with(pattern->text, "py:") && pattern->text[strlen("py:")] != ':')
        return parse_python(pattern, error);
    int status = point_pattern_parse(pattern, error);
    if (status < 0 || pattern->point.kind)
        return status;
    const char *name = pattern->text, *object_end = find_object_end(name);
    if (object_end == name)
        return fail_usage(error, "'%s' has no object before its colon; write [OBJECT:]PATTERN",
                          name);
    if (object_end) {
        pattern->object = strndup(name, (size_t)(object_end - name));
        if (!pattern->object)
            return fail_memory(error);
        name = object_end + 1 + strspn(object_end + 1, " ");
    }
    if (strncasecmp(name, "0x", 2) == 0)
        return parse_address(name, pattern, error);
    pattern->anchored = text_starts_with(name, "::");
    name += pattern->anchored ? 2 : 0;
    if (!*name)
        return fail_usage(error, "'%s' names no function; for all of them, write '%s*'",
                          pattern->text, pattern->text);
    pattern->name = strdup(name);
    if (!pattern->name)
        return fail_memory(error);
    drop_symbol_version(pattern->name);
    struct name_forms forms;
    char *spelt = spell_pattern(pattern->name);
    bool made = spelt && name_forms_make(spelt, &forms);
    free(spelt);
    if (!made)
        return fail_memory(error);
    pattern->forms = forms;
    pattern->glob =
        glob_has_wildcard(pattern->forms.base) || glob_has_wildcard(pattern->forms.parameters);
    return 0;
}

static int add_pattern(const char *text, struct patterns *patterns, struct ebprof_error *error) {
    if (patterns->count >= SELECT_MAX_FUNCTIONS)
        return fail(error, -E2BIG, "too many names: the limit is %d; give fewer, or use globs",
                    SELECT_MAX_FUNCTIONS);
    if (!list_push(patterns, (struct pattern){0}))
        return fail_memory(error);
    struct pattern *pattern = &patterns->items[patterns->count - 1];
    int result =
        text_copy(&pattern->text, text) ? parse_pattern(pattern, error) : fail_memory(error);
    if (result < 0) {
        pattern_clear(pattern);
        patterns->count--;
    }
    return result;
}

// Cuts the next item off a list; NULL at the end. `*unclosed` says that a bracket took the rest.
static char *next_item(char **cursor, bool *unclosed) {
    char *item = *cursor + strspn(*cursor, ", \t\r\n");
    struct name_walk walk = {.at = item};
    while (name_walk_next(&walk) && (walk.depth > 0 || *walk.at != ','))
        continue;
    *unclosed = walk.depth > 0;
    char *end = item + (walk.at - item);
    *cursor = *end ? end + 1 : end;
    while (end > item && strchr(" \t\r\n", end[-1]))
        end--;
    *end = '\0';
    return *item ? item : NULL;
}

static int add_file(const char *path, struct patterns *patterns, struct ebprof_error *error) {
    if (!*path)
        return fail_usage(error, "'@' names no file; write @FILE");
    char *text;
    size_t before = patterns->count;
    int result = pattern_file_read(path, &text, error);
    bool unclosed;
    for (char *cursor = text, *line; result == 0 && (line = pattern_file_next_line(&cursor));)
        for (char *item; result == 0 && (item = next_item(&line, &unclosed));)
            result = add_pattern(item, patterns, error);
    free(text);
    if (result == 0 && patterns->count == before)
        return fail(error, -EINVAL, "%s names no function; write one a line", path);
    return result;
}

static int add_list(char *list, struct patterns *patterns, struct ebprof_error *error) {
    int result = 0;
    bool unclosed;
    for (char *item; result == 0 && (item = next_item(&list, &unclosed));) {
        if (*item == '@')
            result = add_file(item + 1, patterns, error);
        else if (unclosed && !strchr(item, '*'))
            result = fail_usage(error, "'%s' has a bracket that is never closed", item);
        else
            result = add_pattern(item, patterns, error);
    }
    return result;
}

int patterns_parse(const char *argument, struct patterns *patterns, struct ebprof_error *error) {
    if (*argument == '@' && access(argument + 1, F_OK) == 0) // Its name may hold a comma.
        return add_file(argument + 1, patterns, error);
    char *list = strdup(argument);
    if (!list)
        return fail_memory(error);
    size_t before = patterns->count;
    int result = add_list(list, patterns, error);
    free(list);
    if (result == 0 && patterns->count == before)
        return fail_usage(error, "the list of functions is empty; give names or globs");
    return result;
}
