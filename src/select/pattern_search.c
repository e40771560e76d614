#include "select/pattern_search.h"

#include <string.h>

#include "base/counter.h"
#include "base/table.h"
#include "base/text.h"
#include "binary/names.h"
#include "select/pattern_match.h"
#include "select/pattern_spelling.h"

// Keys point into the patterns.
struct entry {
    struct pattern_refs patterns;
    UT_hash_handle hh;
};

struct word {
    const char *text;
    size_t length;
};

struct glob {
    const struct pattern *pattern;
    struct word needle;
};

// Demangling is the costly part. A needle is a word of a pattern that the mangled name must hold
// too.
struct search {
    struct entry *by_raw_name, *by_form, *by_needle;
    LIST(struct glob) globs;
    struct pattern_refs for_all;
    bool demangle_all;
    bool go;
    struct hits *hits;
};

// What a demangler writes of its own.
static const char spelt_out[] =
    "std allocator basic_string basic_istream basic_ostream basic_iostream char_traits operator "
    "new delete co_await anonymous namespace lambda unnamed type closure shim vtable impl for as "
    "non virtual covariant return thunk to transaction clone alias TLS init wrapper function const "
    "volatile unsigned signed bool void short int long float double wchar_t char8_t char16_t "
    "char32_t __int128 __float128 decltype nullptr auto global constructors destructors keyed";

static bool can_be_needle(const struct name_walk *walk) {
    for (size_t i = 0; i < walk->length; i++)
        if (!is_word_byte(walk->at[i]) || (walk->at[i] & 0x80))
            return false;
    return walk->depth == 0 && (*walk->at < '0' || *walk->at > '9') &&
           !memmem(spelt_out, sizeof spelt_out, walk->at, walk->length);
}

// For a name the last word, which is the one that Rust never packs in with others; for a glob the
// longest.
static struct word find_needle(const struct pattern *pattern, bool as_glob) {
    struct word needle = {0};
    for (struct name_walk walk = {.at = pattern->forms.base}; name_walk_next(&walk);) {
        if (text_starts_with(walk.at, "operator") || pattern->forms.generated)
            break;
        if (can_be_needle(&walk) && (!as_glob || walk.length > needle.length))
            needle = (struct word){walk.at, walk.length};
        else if (!as_glob && walk.depth == 0 && is_word_byte(*walk.at))
            needle = (struct word){0};
    }
    return needle;
}

static struct entry *find(struct entry *table, const char *key, size_t length) {
    struct entry *entry;
    HASH_FIND(hh, table, key, length, entry);
    return entry;
}

static bool file_under(struct entry **table, const char *key, size_t length,
                       const struct pattern *pattern) {
    struct entry *entry = find(*table, key, length);
    if (!entry) {
        entry = calloc(1, sizeof *entry);
        if (!entry)
            return false;
        HASH_ADD_KEYPTR(hh, *table, key, length, entry);
        if (!table_added(entry)) {
            free(entry);
            return false;
        }
    }
    return list_push(&entry->patterns, pattern);
}

static void entry_free(struct entry *entry) {
    list_free(&entry->patterns);
    free(entry);
}

static bool index_literally(struct search *search, const struct pattern *pattern) {
    const struct name_forms *forms = &pattern->forms;
    if (!file_under(&search->by_raw_name, pattern->name, strlen(pattern->name), pattern) ||
        !file_under(&search->by_form, forms->base, strlen(forms->base), pattern) ||
        (strcmp(forms->brief, forms->base) != 0 &&
         !file_under(&search->by_form, forms->brief, strlen(forms->brief), pattern)))
        return false;
    struct word needle = find_needle(pattern, false);
    search->demangle_all |= needle.length == 0;
    return needle.length == 0 ||
           file_under(&search->by_needle, needle.text, needle.length, pattern);
}

static bool index_as_glob(struct search *search, const struct pattern *pattern) {
    if (strcmp(pattern->name, "*") == 0)
        return list_push(&search->for_all, pattern);
    struct word needle = find_needle(pattern, true);
    search->demangle_all |= needle.length == 0;
    return list_push(&search->globs, (struct glob){pattern, needle});
}

static bool may_fit(const struct glob *glob, const char *raw_name) {
    return glob->needle.length == 0 ||
           memmem(raw_name, strlen(raw_name), glob->needle.text, glob->needle.length);
}

// Both manglings write a word as its length and its letters, Rust's at times with "_" between, and
// in its legacy form with any arguments: "10f$LT$T$GT$".
static bool holds_needle(const struct search *search, const char *mangled) {
    const char *end = mangled + strlen(mangled);
    for (const char *at = mangled; search->by_needle && at < end; at++) {
        size_t length = 0;
        const char *word = at;
        for (; word < at + 4 && *word >= '0' && *word <= '9'; word++)
            length = length * 10 + (size_t)(*word - '0');
        if (length == 0 || length > (size_t)(end - word))
            continue;
        const char *escape = memchr(word, '$', length);
        if (find(search->by_needle, word, length) ||
            (escape && find(search->by_needle, word, (size_t)(escape - word))) ||
            (*word == '_' && find(search->by_needle, word + 1, length)))
            return true;
    }
    list_each (glob, &search->globs)
        if (may_fit(glob, mangled))
            return true;
    return false;
}

static bool record(struct search *search, const struct pattern *pattern,
                   const struct symbol *symbol, enum fit fit) {
    return fit == FIT_NONE || list_push(search->hits, (struct hit){pattern, symbol, fit});
}

// Tries the patterns filed under a key: a raw name if `name` is NULL, and otherwise a form of it.
static bool try_key(struct search *search, const struct symbol *symbol,
                    const struct name_forms *name, const char *key, size_t length) {
    struct entry *entry = find(name ? search->by_form : search->by_raw_name, key, length);
    for (size_t i = 0; entry && i < entry->patterns.count; i++) {
        const struct pattern *pattern = entry->patterns.items[i];
        if (!record(search, pattern, symbol,
                    name ? pattern_fit_literally(pattern, name) : FIT_EXACT))
            return false;
    }
    return true;
}

static bool try_raw_name(struct search *search, const struct symbol *symbol, bool clone) {
    const char *name = symbol->raw_name;
    for (const char *dot = name; clone && (dot = strchr(dot + 1, '.'));)
        if (!try_key(search, symbol, NULL, name, (size_t)(dot - name)))
            return false;
    list_each (pattern, &search->for_all)
        if (!record(search, *pattern, symbol, FIT_GLOB))
            return false;
    // Only a mangled glob, or one with a suffix, is tried on raw names, or "*v" would fit every
    // f().
    list_each (glob, &search->globs) {
        const char *text = glob->pattern->name;
        if ((name_is_mangled(text) || (clone && strchr(text, '.'))) && glob_matches(text, name) &&
            !record(search, glob->pattern, symbol, FIT_GLOB))
            return false;
    }
    return try_key(search, symbol, NULL, name, strlen(name));
}

static bool try_each_scope(struct search *search, const struct symbol *symbol,
                           const struct name_forms *name, const char *form) {
    for (int scopes = 0; form && scopes <= NAME_MAX_SCOPES; scopes++) {
        if (!try_key(search, symbol, name, form, strlen(form)))
            return false;
        form = name_without_scope(form);
    }
    return true;
}

static bool try_forms(struct search *search, const struct symbol *symbol,
                      const struct spelling *spelling, const struct name_forms *name) {
    bool has_brackets = strcmp(name->base, name->bare) != 0 || strcmp(name->base, name->brief) != 0;
    bool done = try_each_scope(search, symbol, name, name->bare);
    if (done && has_brackets)
        done = try_key(search, symbol, name, name->base, strlen(name->base)) &&
               try_each_scope(search, symbol, name, name->brief);
    list_each (glob, &search->globs)
        if (done && may_fit(glob, symbol->raw_name) &&
            spelling_suits_glob(spelling, glob->pattern->name))
            done = record(search, glob->pattern, symbol, pattern_fit_as_glob(glob->pattern, name));
    return done;
}

static bool try_symbol(struct search *search, const struct symbol *symbol) {
    enum clone_kind clone = name_clone_kind(symbol->raw_name, search->go);
    if (clone == CLONE_COLD || !*symbol->raw_name)
        return true;
    if (!try_raw_name(search, symbol, clone != CLONE_NONE))
        return false;
    if ((!search->by_form && search->globs.count == 0) ||
        (name_is_mangled(symbol->raw_name) && !search->demangle_all &&
         !holds_needle(search, symbol->raw_name)))
        return true;

    char *display = name_display(symbol->raw_name, search->go);
    struct spellings spellings = {0};
    bool done = display && spellings_make(display, &spellings);
    list_each (spelling, &spellings) {
        struct name_forms name = {0};
        done = done && name_forms_make(spelling->text, &name) &&
               try_forms(search, symbol, spelling, &name);
        name_forms_clear(&name);
    }
    spellings_clear(&spellings);
    free(display);
    return done;
}

static bool run(struct search *search, struct symbols symbols, bool ready) {
    bool done = ready;
    if (search->by_form || search->globs.count + search->for_all.count > 0)
        list_each (symbol, &symbols)
            done = done && try_symbol(search, symbol);
    table_free(search->by_raw_name, entry_free);
    table_free(search->by_form, entry_free);
    table_free(search->by_needle, entry_free);
    list_free(&search->globs);
    list_free(&search->for_all);
    return done;
}

static int by_pattern(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const struct hit *)left)->pattern;
    uintptr_t b = (uintptr_t)((const struct hit *)right)->pattern;
    return ORDER_OF(a, b);
}

// "operator*" and "Map[int]" may be names, but "parse_*" can only be a glob.
static bool may_be_name(const struct pattern *pattern) {
    return !pattern->glob || strpbrk(pattern->name, "[(<\\") || strstr(pattern->name, "operator");
}

// Each glob is tried on each symbol, so a pattern that has fitted as a name is not tried as one.
bool pattern_search(const struct pattern_refs *patterns, struct symbols symbols, bool go,
                    struct hits *hits) {
    struct search names = {.go = go, .hits = hits}, globs = names;
    size_t first = hits->count;
    bool done = true;
    list_each (pattern, patterns)
        done = done && (!may_be_name(*pattern) || index_literally(&names, *pattern));
    done = run(&names, symbols, done);

    size_t count = hits->count - first;
    if (count > 0)
        qsort(hits->items + first, count, sizeof *hits->items, by_pattern);
    list_each (pattern, patterns) {
        struct hit key = {.pattern = *pattern};
        if (done && (*pattern)->glob &&
            (count == 0 || !bsearch(&key, hits->items + first, count, sizeof key, by_pattern)))
            done = index_as_glob(&globs, *pattern);
    }
    return run(&globs, symbols, done);
}
