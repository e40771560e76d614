#include "base/short_names.h"

#include <string.h>

#include "base/list.h"
#include "base/name_walk.h"
#include "base/table.h"
#include "base/text.h"

#define GAP ".."

enum {
    SHORT_ARGUMENTS = 12, // So few bytes in brackets are worth showing.
    DEEPEST_SCOPES = 8,
    MOST_DIFFERENCES = 8, // Names that need more to be told apart stay whole.
};

struct short_name {
    const char *whole;
    size_t length;
    char *shown; // NULL for the whole.
    UT_hash_handle hh;
    bool hidden[]; // For each byte, and the end.
};

static void hide(struct short_name *name, const char *from, const char *end, bool hidden) {
    memset(name->hidden + (from - name->whole), hidden, (size_t)(end - from));
}

// Not the brackets of Go's "(*T).M", Rust's "<T as Trait>::f" and "<impl T>", or "{lambda#1}".
static bool opens_arguments(const char *name, const struct name_walk *walk) {
    if (!walk->opens || walk->at == name || *walk->at == '{')
        return false;
    if (walk->at[-1] == ':')
        return *walk->at == '<' && !text_starts_with(walk->at, "<impl ");
    return !strchr(".(<[{,", walk->at[-1]) && (walk->at[-1] != ' ' || *walk->at == '<');
}

char *name_without_arguments(const char *name) {
    char *bare = calloc(strlen(name) + 1, 1), *end = bare;
    const char *next_scope = strstr(name, "::");
    for (struct name_walk walk = {.at = name}; bare && name_walk_next(&walk);) {
        if (!opens_arguments(name, &walk)) {
            end = mempcpy(end, walk.at, walk.length);
            continue;
        }
        bool parameters = *walk.at == '(' && walk.depth == 0;
        name_walk_skip_group(&walk);
        if (next_scope && next_scope < walk.at)
            next_scope = strstr(walk.at, "::");
        if (parameters && !next_scope)
            break; // What is left is "const" or the like.
    }
    return bare;
}

static void hide_arguments(struct short_name *name) {
    for (struct name_walk walk = {.at = name->whole}; name_walk_next(&walk);) {
        if (!opens_arguments(name->whole, &walk))
            continue;
        const char *first = walk.at + 1;
        name_walk_skip_group(&walk);
        if (walk.closes && walk.at - first > SHORT_ARGUMENTS)
            hide(name, first, walk.at, true);
    }
}

static void hide_import_path(struct short_name *name) {
    const char *slash = memrchr(name->whole, '/', strcspn(name->whole, "([<: "));
    if (slash)
        hide(name, name->whole, slash, true);
}

// Leaves the last scope of each qualified name. A lambda's function counts as a name of its own.
static void hide_outer_scopes(struct short_name *name) {
    struct {
        const char *start, *last_scope_end;
    } paths[DEEPEST_SCOPES] = {{name->whole, NULL}};
    for (struct name_walk walk = {.at = name->whole}; name_walk_next(&walk);) {
        const char *next = walk.at + walk.length;
        int depth = walk.depth + walk.opens;
        if (depth >= DEEPEST_SCOPES)
            continue;
        if (walk.opens || strchr(" ,)", *walk.at)) {
            paths[depth].start = next;
            paths[depth].last_scope_end = NULL;
        } else if (text_starts_with(walk.at, "::")) {
            if (paths[depth].last_scope_end) {
                hide(name, paths[depth].start, paths[depth].last_scope_end, true);
                paths[depth].start = paths[depth].last_scope_end;
            }
            paths[depth].last_scope_end = next;
        }
    }
}

static void render(struct short_name *name) {
    free(name->shown);
    char *end = name->shown = calloc(name->length + 1, 1);
    for (size_t at = 0; end && at < name->length;) {
        size_t run = 0;
        while (name->hidden[at + run])
            run++;
        end = run > strlen(GAP) ? stpcpy(end, GAP) : mempcpy(end, name->whole + at, run ?: 1);
        at += run ?: 1;
    }
}

void short_names_add(struct short_names *names, const char *whole) {
    size_t length = whole ? strlen(whole) : 0;
    if (length <= NAME_SHORT_ENOUGH)
        return;
    struct short_name *name;
    HASH_FIND(hh, names->table, whole, length, name);
    if (name || !(name = calloc(1, sizeof *name + length + 1)))
        return;
    name->whole = whole;
    name->length = length;
    HASH_ADD_KEYPTR(hh, names->table, whole, length, name);
    if (!table_added(name))
        free(name);
}

// Shows the word at `at`; for a sign, the word before it too.
static void reveal(struct short_name *name, size_t at) {
    const char *from = name->whole + at, *end = from;
    if (!is_word_byte(*end)) {
        end += *end != '\0';
        while (from > name->whole && !is_word_byte(from[-1]))
            from--;
    }
    while (from > name->whole && is_word_byte(from[-1]))
        from--;
    while (is_word_byte(*end))
        end++;
    hide(name, from, end, false);
}

static int compare_names(const void *left, const void *right) {
    const struct short_name *a = *(struct short_name *const *)left;
    const struct short_name *b = *(struct short_name *const *)right;
    return strcmp(a->shown ?: a->whole, b->shown ?: b->whole) ?: strcmp(a->whole, b->whole);
}

static size_t common_length(const char *a, const char *b) {
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

// Names that read alike each show the first word in which they differ, or all of themselves.
static bool tell_apart(struct short_name **names, size_t count, bool wholly) {
    bool any = false;
    qsort(names, count, sizeof(void *), compare_names);
    for (size_t first = 0, end; first < count; first = end) {
        const char *shown = names[first]->shown ?: names[first]->whole;
        for (end = first + 1; end < count; end++)
            if (strcmp(names[end]->shown ?: names[end]->whole, shown) != 0)
                break;
        if (end - first == 1)
            continue;
        any = true;
        size_t common = common_length(names[first]->whole, names[end - 1]->whole);
        for (struct short_name **name = names + first; name < names + end; name++) {
            if (wholly)
                hide(*name, (*name)->whole, (*name)->whole + (*name)->length, false);
            else
                reveal(*name, common);
            render(*name);
        }
    }
    return any;
}

void short_names_finish(struct short_names *names) {
    LIST(struct short_name *) all = {0};
    table_each (name, names->table)
        if (!list_push(&all, name)) {
            list_free(&all);
            return;
        }
    table_each (name, names->table) {
        hide_arguments(name);
        hide_import_path(name);
        render(name);
        if (name->shown && strlen(name->shown) > NAME_SHORT_ENOUGH) {
            hide_outer_scopes(name);
            render(name);
        }
    }
    for (int round = 0; all.count && tell_apart(all.items, all.count, round >= MOST_DIFFERENCES);)
        round++;
    list_free(&all);
}

const char *short_name(const struct short_names *names, const char *whole) {
    const struct short_name *name = NULL;
    size_t length = whole ? strlen(whole) : 0;
    if (length > NAME_SHORT_ENOUGH)
        HASH_FIND(hh, names->table, whole, length, name);
    return name && name->shown ? name->shown : whole;
}

void short_names_each(const struct short_names *names,
                      void (*visit)(const char *whole, const char *shown, void *context),
                      void *context) {
    table_each (name, names->table)
        if (name->shown && strcmp(name->shown, name->whole) != 0)
            visit(name->whole, name->shown, context);
}

static void name_free(struct short_name *name) {
    free(name->shown);
    free(name);
}

void short_names_clear(struct short_names *names) {
    table_free(names->table, name_free);
}
