#include "select/pattern_match.h"

#include <string.h>

#include "base/text.h"
#include "select/pattern_spelling.h"
#include "select/points.h"

static bool is_pointer_star(const char *glob, const char *star) {
    if (star > glob && star[-1] == '(' && is_word_byte(star[1]))
        return star - 1 == glob || star[-2] == '.';
    if (text_starts_with(star + 1, ")(")) // Of a pointer to a function.
        return star > glob + 1;
    const char *type_end = star;
    while (type_end > glob && type_end[-1] == '*')
        type_end--;
    if (type_end == glob || (!is_word_byte(type_end[-1]) && type_end[-1] != '>'))
        return false;
    return ((star[1] && strchr(",)>*&", star[1])) || text_starts_with(star + 1, "const")) &&
           glob + strcspn(glob, "(<") < star;
}

// What follows the class that starts at `glob`; NULL if it is none.
static const char *class_end(const char *glob) {
    const char *first = glob + 1 + (glob[1] == '!' || glob[1] == '^');
    const char *close = strchr(first, ']');
    return close && close > first ? close + 1 : NULL;
}

bool glob_has_wildcard(const char *glob) {
    for (const char *at = glob; *at; at++)
        if (*at == '?' || *at == '\\' || (*at == '[' && class_end(at)) ||
            (*at == '*' && !is_pointer_star(glob, at)))
            return true;
    return false;
}

static bool class_holds(const char *class, const char *end, char byte) {
    bool negated = class[1] == '!' || class[1] == '^';
    for (const char *at = class + 1 + negated; at < end - 1; at++) {
        char low = *at;
        if (at[1] == '-' && at + 2 < end - 1)
            at += 2;
        if (low <= byte && byte <= *at)
            return !negated;
    }
    return negated;
}

// What follows the glob's next element if that takes the byte; otherwise NULL.
static const char *take_byte(const char *glob, char byte) {
    if (*glob == '\\' && glob[1])
        return glob[1] == byte ? glob + 2 : NULL;
    if (*glob == '?' || *glob == byte) // So a bracket may also be one of Go's or Rust's.
        return glob + 1;
    const char *end = *glob == '[' ? class_end(glob) : NULL;
    return end && class_holds(glob, end, byte) ? end : NULL;
}

bool glob_matches(const char *glob, const char *text) {
    const char *at = glob, *after_star = NULL, *star_took_to = NULL;
    for (;;) {
        if (*at == '*' && !is_pointer_star(glob, at)) {
            after_star = ++at;
            star_took_to = text;
            if (!*at)
                return true;
        } else if (!*text) {
            return !*at;
        } else if ((at = take_byte(at, *text))) {
            text++;
        } else if (after_star) {
            at = after_star;
            text = ++star_took_to;
        } else {
            return false;
        }
    }
}

typedef bool compare_fn(const char *pattern, const char *text);

static bool is_equal(const char *pattern, const char *text) {
    return strcmp(pattern, text) == 0;
}

enum closeness { APART, NEAR, SAME };

static bool fits_within_scope(compare_fn *compare, const char *pattern, const char *form) {
    for (int scopes = 0; scopes < NAME_MAX_SCOPES && (form = name_without_scope(form)); scopes++)
        if (compare(pattern, form))
            return true;
    return false;
}

static enum closeness compare_names(compare_fn *compare, const struct pattern *pattern,
                                    const struct name_forms *name) {
    const struct name_forms *wanted = &pattern->forms;
    if (compare(wanted->base, name->base) || compare(wanted->base, name->bare))
        return SAME;
    if (compare(wanted->brief, name->brief))
        return NEAR;
    if (pattern->anchored || name->generated)
        return APART;
    return fits_within_scope(compare, wanted->base, name->bare) ||
                   fits_within_scope(compare, wanted->brief, name->brief)
               ? NEAR
               : APART;
}

static enum closeness compare_parameters(compare_fn *compare, const struct name_forms *wanted,
                                         const struct name_forms *name) {
    if (!*wanted->parameters || compare(wanted->parameters, name->parameters))
        return SAME;
    if (!*name->parameters) // A C function, written as "f()".
        return is_equal(wanted->brief_parameters, "()") ? NEAR : APART;
    return compare(wanted->brief_parameters, name->brief_parameters) ? NEAR : APART;
}

enum fit pattern_fit_literally(const struct pattern *pattern, const struct name_forms *name) {
    static const enum fit fits[3][3] = {
        [NEAR] = {[NEAR] = FIT_INNER_ROUGHLY, [SAME] = FIT_INNER},
        [SAME] = {[NEAR] = FIT_ROUGHLY, [SAME] = FIT_EXACT},
    };
    return fits[compare_names(is_equal, pattern, name)]
               [compare_parameters(is_equal, &pattern->forms, name)];
}

enum fit pattern_fit_as_glob(const struct pattern *pattern, const struct name_forms *name) {
    enum closeness closeness = compare_names(glob_matches, pattern, name);
    if (closeness == APART || compare_parameters(glob_matches, &pattern->forms, name) == APART)
        return FIT_NONE;
    return closeness == SAME ? FIT_GLOB : FIT_GLOB_INNER;
}

static enum fit fit_spelling(const struct pattern *pattern, const struct spelling *spelling) {
    struct name_forms name;
    if (!name_forms_make(spelling->text, &name))
        return FIT_NONE;
    enum fit fit = pattern_fit_literally(pattern, &name);
    if (fit == FIT_NONE && pattern->glob && spelling_suits_glob(spelling, pattern->name))
        fit = pattern_fit_as_glob(pattern, &name);
    name_forms_clear(&name);
    return fit;
}

enum fit pattern_fit(const struct pattern *pattern, const char *display_name) {
    if (pattern->point.kind)
        return point_name_fits(pattern, display_name) ? FIT_EXACT : FIT_NONE;
    if (!pattern->name) {
        const char *plus = strrchr(display_name, '+');
        bool same = plus && text_starts_with(plus, "+0x") &&
                    strtoull(plus + 1, NULL, 16) == pattern->address;
        return same ? FIT_EXACT : FIT_NONE;
    }
    if (is_equal(pattern->name, display_name))
        return FIT_EXACT;
    // A mangled name stands for the row that it would give.
    if (name_is_mangled(pattern->name) && !pattern->glob) {
        char *demangled = name_display(pattern->name, false);
        bool same = demangled && is_equal(demangled, display_name);
        free(demangled);
        return same ? FIT_EXACT : FIT_NONE;
    }
    struct spellings spellings;
    enum fit best = FIT_NONE;
    spellings_make(display_name, &spellings);
    list_each (spelling, &spellings) {
        enum fit fit = fit_spelling(pattern, spelling);
        best = fit > best ? fit : best;
    }
    spellings_clear(&spellings);
    return best;
}

bool pattern_fits_name(const struct pattern *pattern, const char *display_name) {
    return pattern_fit(pattern, display_name) != FIT_NONE;
}
