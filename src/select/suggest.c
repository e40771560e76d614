// Why a pattern fits nothing, and what the user may have meant.
#include <stdio.h>
#include <string.h>

#include "base/counter.h"
#include "base/error.h"
#include "base/short_names.h"
#include "base/text.h"
#include "binary/lines.h"
#include "binary/linking.h"
#include "runtime/hosted.h"
#include "runtime/runtime.h"
#include "select/pattern_spelling.h"
#include "select/points.h"

struct objects {
    struct object **items;
    size_t count;
};

static const char *without_scopes(const char *name) {
    for (const char *rest; (rest = name_without_scope(name));)
        name = rest;
    return name;
}

// Misspellings and wrong scopes come before names that only hold the wanted one.
static unsigned distance_to(const char *wanted, const char *name) {
    size_t length = strlen(wanted);
    unsigned limit = counter_min(1 + (unsigned)length / 5, 4);
    unsigned best = text_distance(wanted, name, limit);
    for (const char *rest = name; (rest = name_without_scope(rest));)
        best = counter_min(best, text_distance(wanted, rest, limit));
    if (best > 1 && strcmp(without_scopes(wanted), without_scopes(name)) == 0)
        return 1;
    if (best == TEXT_FAR && length >= 3 && strcasestr(name, wanted))
        return counter_min(limit + 1 + (unsigned)(strlen(name) - length), TEXT_FAR - 1);
    return best;
}

static unsigned distance_to_function(const char *wanted, const char *name) {
    struct spellings spellings;
    unsigned best = TEXT_FAR;
    spellings_make(name, &spellings);
    list_each (spelling, &spellings) {
        struct name_forms forms;
        if (name_forms_make(spelling->text, &forms) && !forms.generated &&
            strlen(forms.bare) < SHOWN_BYTES * 2)
            best = counter_min(best, distance_to(wanted, forms.bare));
        name_forms_clear(&forms);
    }
    spellings_clear(&spellings);
    return best;
}

static void offer_functions(struct nearest *nearest, struct object *object, const char *wanted) {
    bool go = object_facts(object)->go;
    struct symbols symbols = object_symbols(object);
    list_each (symbol, &symbols) {
        char *name = name_display(symbol->raw_name, go);
        unsigned distance = name ? distance_to_function(wanted, name) : TEXT_FAR;
        // Without its arguments a long name can still be typed, and stands for all its overloads.
        char *bare = distance < TEXT_FAR && strlen(name) > NAME_SHORT_ENOUGH
                         ? name_without_arguments(name)
                         : NULL;
        nearest_offer(nearest, bare ?: name ?: "", distance);
        free(bare);
        free(name);
    }
}

static int explain_object(const struct address_space *const *spaces, size_t count,
                          const struct pattern *pattern, struct ebprof_error *error) {
    struct nearest nearest = {0};
    char wanted[SHOWN_BYTES], stem[SHOWN_BYTES], question[QUESTION_BYTES];
    const char *typed = text_file_name(pattern->object);
    snprintf(wanted, sizeof wanted, "%.*s", (int)strcspn(typed, "."), typed);
    for (size_t i = 0; i < count; i++) {
        const char *cause = pattern_unreadable_object(pattern, spaces[i]);
        if (cause)
            return fail(error, -ENOENT, "cannot look for '%s': %s", pattern->text, cause);
        list_each (loaded, &spaces[i]->objects) {
            const char *name = text_file_name(object_facts(loaded->object)->path);
            snprintf(stem, sizeof stem, "%.*s", (int)strcspn(name, "."), name);
            nearest_offer(&nearest, name, distance_to(wanted, stem));
        }
    }
    nearest_write_question(&nearest, question, sizeof question);
    return fail(error, -ENOENT, "no function matches '%s': the target has no object %s%s",
                pattern->text, pattern->object,
                *question ? question : "; give a path, or a name such as libc");
}

static int explain_special(struct object *object, const struct pattern *pattern,
                           struct ebprof_error *error) {
    const char *name = pattern->name, *path = object_facts(object)->path;
    if (name_clone_kind(name, object_facts(object)->go) == CLONE_COLD &&
        object_symbol_named(object, name))
        return fail(error, -ENOENT,
                    "%s in %s is the cold part of a function, which is never called; name the "
                    "function itself",
                    name, path);
    if (object_inlined_copies_named(object, name) > 0)
        return fail(error, -ENOENT,
                    "no function matches '%s': it was inlined into all its callers in %s, so it "
                    "can have no probe; name a "
                    "caller, or rebuild it with %s%s",
                    pattern->text, path, runtime_noinline(object),
                    object_facts(object)->go
                        ? ""
                        : ". At the start of a run, -f estimates its time from samples");
    if (object_has_data_named(object, name))
        return fail(error, -ENOENT,
                    "no function matches '%s': in %s it is a variable, not a function; name a "
                    "function that uses it",
                    pattern->text, path);
    return 0;
}

static bool is_stripped(struct object *object) {
    struct symbols symbols = object_symbols(object);
    list_each (symbol, &symbols)
        if (!symbol->exported)
            return false;
    return true;
}

#define GET_SYMBOLS "install its debug symbols, or use --debug-file or --debuginfod"

static void write_hint(const struct address_space *space, struct object *object, const char *name,
                       char *hint, size_t size) {
    const char *path = object_facts(object)->path, *language = hosted_language(object);
    *hint = '\0';
    if (space->unreadable.count > 0)
        snprintf(hint, size, " (%s)", space->unreadable.items[0]);
    else if (object_damage(object))
        snprintf(hint, size, " (the %s of %s is damaged or too large)", object_damage(object),
                 path);
    else if (object_imports(object, name))
        snprintf(hint, size, " (%s calls it, but another object defines it)", path);
    else if (language && strcmp(language, "Python") == 0)
        snprintf(hint, size, " (if it is written in Python, name it as py:%.200s%s)", name,
                 strchr(name, '.') ? "" : ", or as py:CLASS.NAME if it is a method");
    else if (language)
        snprintf(hint, size,
                 " (functions written in %s cannot be timed, only the native code that runs them "
                 "and that they call; --sample shows where their time goes)",
                 language);
    else if (is_stripped(object))
        snprintf(hint, size, " (%s is stripped, and names only what it exports: " GET_SYMBOLS ")",
                 path);
}

static int explain_name(const struct address_space *space, const struct objects *objects,
                        const struct pattern *pattern, bool *suggests, struct ebprof_error *error) {
    list_each (object, objects)
        if (!pattern->glob && explain_special(*object, pattern, error) < 0)
            return -ENOENT;
    struct object *first = objects->items[0];
    if (strcmp(pattern->name, "*") == 0 && !object_symbols(first).count && !object_damage(first))
        return fail(error, -ENOENT,
                    "%s is stripped, and names none of its functions: " GET_SYMBOLS
                    "; with no -f, ebprof finds the busy ones by address",
                    object_facts(first)->path);

    char wanted[TEXT_LONGEST_COMPARED + 1], question[QUESTION_BYTES], hint[sizeof error->message];
    size_t length = 0;
    for (const char *at = pattern->forms.bare; *at && length < TEXT_LONGEST_COMPARED; at++)
        if (*at != '*')
            wanted[length++] = *at;
    wanted[length] = '\0';
    struct nearest nearest = {0};
    list_each (object, objects)
        offer_functions(&nearest, *object, wanted);
    nearest_write_question(&nearest, question, sizeof question);
    if (suggests)
        *suggests = nearest.count > 0;
    write_hint(space, first, pattern->name, hint, sizeof hint);
    return fail(error, -ENOENT, "no function matches '%.200s'%s%s", pattern->text,
                *question ? question : "; `ebprof list` shows what there is", hint);
}

// ---- Points in the code

static int explain_usdt_name(const struct objects *objects, const struct pattern *pattern,
                             bool *suggests, struct ebprof_error *error) {
    struct nearest nearest = {0};
    size_t count = 0;
    list_each (object, objects) {
        struct usdt_probes probes = object_usdt_probes(*object);
        count += probes.count;
        list_each (probe, &probes) {
            char *name = usdt_row_name(probe);
            if (name)
                nearest_offer(&nearest, name,
                              distance_to(strrchr(pattern->name, ':') + 1, probe->name));
            free(name);
        }
    }
    char question[QUESTION_BYTES];
    nearest_write_question(&nearest, question, sizeof question);
    if (suggests)
        *suggests = nearest.count > 0;
    if (!count)
        return fail(error, -ENOENT,
                    "no USDT probe matches '%.200s': %s%s none; name a function, or build it with "
                    "its probes switched on",
                    pattern->text, object_facts(objects->items[0])->path,
                    objects->count > 1 ? " and its libraries have" : " has");
    return fail(error, -ENOENT, "no USDT probe matches '%.200s'%s", pattern->text,
                *question ? question : "; `ebprof list` with the pattern 'usdt:*' shows them all");
}

static int explain_lines(const struct objects *objects, const struct pattern *pattern,
                         struct ebprof_error *error) {
    int status = 0;
    list_each (object, objects)
        status = status ?: explain_line(*object, pattern, error);
    return status
               ?: fail(error, -ENOENT,
                       "no line matches '%.200s': no code of %s%s is known to come from that "
                       "file; check its name, and build with -g or " GET_SYMBOLS,
                       pattern->text, object_facts(objects->items[0])->path,
                       objects->count > 1 ? " or its libraries" : "");
}

// Other tools write PROVIDER:NAME, which reads here as an object and a function.
static const struct usdt_probe *usdt_meant_by(const struct address_space *space,
                                              const struct pattern *pattern, bool with_provider) {
    if (!pattern->name || pattern->point.kind || strcmp(pattern->name, "*") == 0 ||
        (with_provider && !pattern->object))
        return NULL;
    list_each (loaded, &space->objects) {
        struct usdt_probes probes = object_usdt_probes(loaded->object);
        list_each (probe, &probes)
            if (point_name_fits(pattern, probe->name) &&
                (!with_provider || strcmp(pattern->object, probe->provider) == 0))
                return probe;
    }
    return NULL;
}

static int explain_usdt(const struct address_space *space, const struct pattern *pattern,
                        bool *suggests, struct ebprof_error *error) {
    const struct usdt_probe *probe =
        usdt_meant_by(space, pattern, true) ?: usdt_meant_by(space, pattern, false);
    if (!probe)
        return 0;
    if (suggests)
        *suggests = true;
    return fail(error, -ENOENT,
                "no function matches '%.200s': it is a USDT probe; write usdt:%.200s:%.200s",
                pattern->text, probe->provider, pattern->glob ? pattern->name : probe->name);
}

bool select_cannot_match_later(const struct address_space *const *spaces, size_t count,
                               const struct pattern *pattern) {
    for (size_t i = 0; i < count; i++) {
        // "usdt:NAME" lacks its provider, and names no library to wait for.
        bool has_provider = !pattern->object || strcmp(pattern->object, "usdt") != 0;
        if (usdt_meant_by(spaces[i], pattern, has_provider))
            return true;
        list_each (loaded, &spaces[i]->objects)
            if (pattern->point.kind == POINT_LINE &&
                pattern_fits_loaded(pattern, spaces[i], loaded->object) &&
                explain_line(loaded->object, pattern, NULL) < 0)
                return true;
    }
    return false;
}

// ---- Any pattern

static bool add_once(struct objects *objects, struct object *object) {
    list_each (known, objects)
        if (*known == object)
            return true;
    return list_push(objects, object);
}

int select_explain_miss(const struct address_space *const *spaces, size_t count,
                        const struct pattern *pattern, bool *suggests, struct ebprof_error *error) {
    if (pattern->python)
        return fail(error, -ENOENT,
                    "'%.200s' names Python functions, which are known only once they are called; "
                    "time them with -f, or see the busy ones with --sample",
                    pattern->text);
    struct objects objects = {0};
    int result = count > 0 ? explain_usdt(spaces[0], pattern, suggests, error) : 0;
    for (size_t i = 0; i < count; i++)
        list_each (loaded, &spaces[i]->objects)
            if (pattern_fits_loaded(pattern, spaces[i], loaded->object) &&
                !add_once(&objects, loaded->object))
                result = fail_memory(error);
    if (result == 0 && objects.count > 0 && pattern->point.kind == POINT_USDT)
        result = explain_usdt_name(&objects, pattern, suggests, error);
    else if (result == 0 && objects.count > 0 && pattern->point.kind == POINT_LINE)
        result = explain_lines(&objects, pattern, error);
    else if (result == 0 && objects.count > 0 && pattern->name)
        result = explain_name(spaces[0], &objects, pattern, suggests, error);
    else if (result == 0 && objects.count == 0 && pattern->object)
        result = explain_object(spaces, count, pattern, error);
    else if (result == 0)
        result = fail(error, -ENOENT, "no function matches '%s'%s%s", pattern->text,
                      count > 0 && spaces[0]->unreadable.count > 0 ? ": " : "",
                      count > 0 && spaces[0]->unreadable.count > 0 ? spaces[0]->unreadable.items[0]
                                                                   : "");
    list_free(&objects);
    return result;
}
