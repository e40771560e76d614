#include "binary/names.h"

#include <ctype.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "binary/demangle.h"

// Each may be followed by a dot and a number.
static const struct suffix {
    const char *text;
    enum clone_kind kind;
} suffixes[] = {
    {".cold", CLONE_COLD},      {".part", CLONE_PART},       {".isra", CLONE_COPY},
    {".constprop", CLONE_COPY}, {".lto_priv", CLONE_COPY},   {".llvm", CLONE_COPY},
    {".clone", CLONE_COPY},     {".localalias", CLONE_COPY}, {".specialized", CLONE_COPY},
    {".__uniq", CLONE_COPY},    {".argprom", CLONE_COPY},    {".__part", CLONE_COLD},
};

bool name_is_mangled(const char *name) {
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

static size_t without_number(const char *name, size_t length) {
    size_t digits = length;
    while (digits > 0 && isdigit((unsigned char)name[digits - 1]))
        digits--;
    return digits < length && digits > 1 && name[digits - 1] == '.' ? digits - 1 : length;
}

static const struct suffix *suffix_ending(const char *name, size_t length) {
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        size_t size = strlen(suffixes[i].text);
        if (size < length && memcmp(name + length - size, suffixes[i].text, size) == 0)
            return &suffixes[i];
    }
    return NULL;
}

static bool follows_clone(const char *name, size_t length) {
    size_t stem = without_number(name, length);
    return stem < length && suffix_ending(name, stem);
}

// The number of "f._omp_fn.1" tells different functions apart, unlike that of "f.1".
static bool is_outlined(const char *name, size_t length) {
    static const char mark[] = "._omp_";
    return memmem(name, length, mark, strlen(mark)) && without_number(name, length) == length;
}

// Returns the length of the name without its clone suffixes. Of several, the one that is least like
// a whole function decides the kind.
static size_t split_clone(const char *name, bool go, enum clone_kind *kind) {
    size_t length = strlen(name);
    *kind = CLONE_NONE;
    // A Go program has C in it too, but "main.cold" and "main.init.0" are Go.
    bool strict = go && !name_is_mangled(name);
    for (;;) {
        size_t stem = without_number(name, length);
        const struct suffix *suffix = suffix_ending(name, stem);
        if (suffix ? strict && stem == length && !follows_clone(name, stem - strlen(suffix->text))
                   : strict || stem == length || is_outlined(name, stem))
            break;
        enum clone_kind found = suffix ? suffix->kind : CLONE_COPY;
        *kind = found > *kind ? found : *kind;
        length = stem - (suffix ? strlen(suffix->text) : 0);
    }
    return length;
}

enum clone_kind name_clone_kind(const char *raw_name, bool go) {
    enum clone_kind kind;
    split_clone(raw_name, go, &kind);
    return kind;
}

bool name_is_destructor(const char *raw_name) {
    enum clone_kind kind;
    size_t length = split_clone(raw_name, false, &kind), ending = strlen("D1Ev");
    return name_is_mangled(raw_name) && length > ending &&
           (text_starts_with(raw_name + length - ending, "D0Ev") ||
            text_starts_with(raw_name + length - ending, "D1Ev") ||
            text_starts_with(raw_name + length - ending, "D2Ev"));
}

static void remove_abi_tags(char *name) {
    for (char *tag = name, *end; (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

static char *readable_name(const char *raw_name, bool go, enum detail detail) {
    enum clone_kind kind;
    char *name = strndup(raw_name, split_clone(raw_name, go, &kind));
    if (!name || !name_is_mangled(name))
        return name;
    char text[DEMANGLED_LIMIT];
    // Any other suffix, such as OpenMP's, marks a function of its own.
    const char *suffix = "";
    if (!demangle_rust(name, text)) {
        if (!demangle_cplusplus(name, detail, text))
            return name;
        remove_abi_tags(text);
        if (detail == DETAIL_NAME)
            suffix = strchrnul(name, '.');
    }
    char *readable = *suffix ? text_format("%s%s", text, suffix) : strdup(text);
    free(name);
    return readable;
}

char *name_display(const char *raw_name, bool go) {
    return readable_name(raw_name, go, DETAIL_PARAMETERS);
}

char *name_plain(const char *raw_name, bool go) {
    return readable_name(raw_name, go, DETAIL_NAME);
}

bool name_is_of_rust(const char *raw_name) {
    enum { HASH_DIGITS = 16 };
    if (!name_is_mangled(raw_name))
        return false;
    for (const char *at = raw_name; (at = strstr(at, "17h")); at++)
        if (strspn(at + 3, "0123456789abcdef") == HASH_DIGITS && at[3 + HASH_DIGITS] == 'E')
            return true;
    return raw_name[1] == 'R';
}
