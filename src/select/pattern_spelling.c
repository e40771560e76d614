#include "select/pattern_spelling.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "binary/names.h"

struct respelling {
    const char *from, *to;
};

static bool ends_with(const char *start, const char *end, const char *suffix) {
    size_t length = strlen(suffix);
    return (size_t)(end - start) >= length && memcmp(end - length, suffix, length) == 0;
}

// The length of a scope at `text` that source code does not name, with its "::"; or 0.
static size_t unnamed_scope_length(const char *start, const char *text) {
    static const char *const whole[] = {
        "(anonymous namespace)::", "__cxx11::", "__1::", "__ndk1::", "__fs::", "_V2::"};
    // The scopes that these libraries name for their version.
    static const struct {
        const char *library, *prefix;
    } versioned[] = {{"fmt::", "v"}, {"absl::", "lts_"}, {"absl::", "debian"}};
    if (!ends_with(start, text, "::"))
        return 0;
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        if (text_starts_with(text, whole[i]))
            return strlen(whole[i]);
    for (size_t i = 0; i < COUNT_OF(versioned); i++) {
        if (!ends_with(start, text, versioned[i].library) ||
            !text_starts_with(text, versioned[i].prefix))
            continue;
        size_t length = strlen(versioned[i].prefix), digits = strspn(text + length, "0123456789_");
        if (digits && text_starts_with(text + length + digits, "::"))
            return length + digits + strlen("::");
    }
    return 0;
}

// The length of a comma and a template argument that is the default in all but rare code; or 0.
static size_t default_argument_length(const char *text) {
    static const char *const defaults[] = {"allocator<", "char_traits<", "default_delete<",
                                           "less<",      "hash<",        "equal_to<"};
    if (!text_starts_with(text, ", std::"))
        return 0;
    const char *name = text + strlen(", std::");
    name += unnamed_scope_length(text, name);
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        if (!text_starts_with(name, defaults[i]))
            continue;
        // One that is never closed takes the rest, or each comma would look through it again.
        struct name_walk walk = {.at = name};
        name_walk_skip_group(&walk);
        return (size_t)(walk.at + walk.length - text);
    }
    return 0;
}

// Returns the new end.
static char *shorten_type(const char *start, char *end) {
    static const struct respelling types[] = {
        {"std::basic_string<char>", "std::string"},
        {"std::basic_string<wchar_t>", "std::wstring"},
        {"std::basic_string_view<char>", "std::string_view"},
        {"std::basic_ostream<char>", "std::ostream"},
        {"std::basic_istream<char>", "std::istream"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (ends_with(start, end, types[i].from))
            return stpcpy(end - strlen(types[i].from), types[i].to);
    return end;
}

// Without the libraries' inline namespaces, inner anonymous ones and default template arguments,
// and with std::string and its kin.
static bool spell_cplusplus(const char *demangled, struct spelling *spelt) {
    char *out = spelt->text;
    for (const char *at = demangled; *at;) {
        size_t skipped = *at == ','
                             ? default_argument_length(at)
                             : unnamed_scope_length(demangled, at) + text_starts_with(at, " >");
        if (skipped) {
            at += skipped;
        } else if ((*out++ = *at++) == '>') {
            out = shorten_type(spelt->text, out);
        }
    }
    *out = '\0';
    return true;
}

// False when out of memory.
static bool add_spelling(struct spellings *spellings, struct spelling spelling) {
    list_each (known, spellings)
        if (strcmp(known->text, spelling.text) == 0)
            return true;
    if (spellings->count == MAX_SPELLINGS)
        return true;
    spelling.text = strdup(spelling.text);
    if (spelling.text)
        spellings->items[spellings->count++] = spelling;
    return spelling.text != NULL;
}

// Adds what `respell` makes of each spelling so far.
static bool add_respelt(struct spellings *spellings, respell_fn *respell, struct spelling room) {
    for (size_t i = 0, count = spellings->count; i < count; i++) {
        struct spelling spelt = room;
        if (respell(spellings->items[i].text, &spelt) && !add_spelling(spellings, spelt))
            return false;
    }
    return true;
}

bool spellings_make(const char *display_name, struct spellings *spellings) {
    spellings->count = 0;
    struct spelling room = {.text = strdup(display_name)};
    bool done =
        room.text && add_spelling(spellings, room) && add_respelt(spellings, spell_cplusplus, room);
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        for (respell_fn *const *respell = (*runtime)->respellings; done && *respell; respell++)
            done = add_respelt(spellings, *respell, room);
    free(room.text);
    return done;
}

void spellings_clear(struct spellings *spellings) {
    list_each (spelling, spellings)
        free(spelling->text);
    spellings->count = 0;
}

bool spelling_suits_glob(const struct spelling *spelling, const char *glob) {
    return !spelling->trait || memmem(glob, strlen(glob), spelling->trait, spelling->trait_length);
}

static const char *type_for(const struct name_walk *walk) {
    static const struct respelling types[] = {
        {"int8_t", "signed char"}, {"uint8_t", "unsigned char"},
        {"int16_t", "short"},      {"uint16_t", "unsigned short"},
        {"int32_t", "int"},        {"uint32_t", "unsigned int"},
        {"int64_t", "long"},       {"uint64_t", "unsigned long"},
        {"ssize_t", "long"},       {"size_t", "unsigned long"},
        {"intptr_t", "long"},      {"uintptr_t", "unsigned long"},
        {"ptrdiff_t", "long"},     {"off_t", "long"},
    };
    for (size_t i = 0; walk->depth > 0 && i < COUNT_OF(types); i++)
        if (walk->length == strlen(types[i].from) && text_starts_with(walk->at, types[i].from))
            return types[i].to;
    bool is_lone_unsigned =
        walk->depth > 0 && walk->length == strlen("unsigned") &&
        text_starts_with(walk->at, "unsigned") &&
        !is_word_byte(walk->at[walk->length + strspn(walk->at + walk->length, " ")]);
    return is_lone_unsigned ? "unsigned int" : NULL;
}

char *spell_pattern(const char *pattern) {
    enum { MOST_GROWTH = 3 }; // Of size_t.
    char *spelt = malloc(MOST_GROWTH * strlen(pattern) + 1), *out = spelt;
    if (!spelt)
        return NULL;
    for (struct name_walk walk = {.at = pattern}; name_walk_next(&walk);) {
        if (text_starts_with(walk.at, "r#")) {
            walk.length = strlen("r#");
            continue;
        }
        const char *type = type_for(&walk);
        if (type && ends_with(spelt, out, "std::"))
            out -= strlen("std::");
        out = type ? stpcpy(out, type) : mempcpy(out, walk.at, walk.length);
    }
    *out = '\0';
    return spelt;
}
