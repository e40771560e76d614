#include "select/pattern_forms.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "binary/names.h"

static bool piece_is(const struct name_walk *walk, const char *text) {
    return *walk->at == *text && walk->length == strlen(text) &&
           memcmp(walk->at, text, walk->length) == 0;
}

static bool separates_scopes(const struct name_walk *walk) {
    return piece_is(walk, "::") || *walk->at == '.' || *walk->at == '/';
}

const char *name_without_scope(const char *form) {
    if (!strpbrk(form, ":./"))
        return NULL;
    for (struct name_walk walk = {.at = form}; name_walk_next(&walk);)
        if (walk.depth == 0 && separates_scopes(&walk) && walk.at[walk.length])
            return walk.at + walk.length;
    return NULL;
}

struct layout {
    const char *name, *parameters;
};

static struct layout find_layout(const char *text, bool generated) {
    const char *name = text, *parameters = NULL, *after_space = text;
    bool in_operator = false;
    struct name_walk walk = {.at = text};
    while (name_walk_next(&walk)) {
        if (walk.depth > 0)
            continue;
        in_operator |= text_starts_with(walk.at, "operator ");
        if (*walk.at == ' ' && !in_operator && !parameters && !strchr(" (<", walk.at[1])) {
            after_space = walk.at + 1;
        } else if (*walk.at == '(' && walk.at > text && !strchr(".:", walk.at[-1])) {
            parameters = walk.at;
            name = after_space;
        } else if (separates_scopes(&walk) || text_starts_with(walk.at, "[clone")) {
            parameters = NULL;
        }
    }
    if (!parameters)
        return (struct layout){text, walk.at};
    return (struct layout){generated ? text : name, parameters};
}

static char *put(char *out, const struct name_walk *walk) {
    for (size_t i = 0; i < walk->length; i++)
        if (walk->at[i] != ' ')
            *out++ = walk->at[i];
    return out;
}

static bool is_decoration(const struct name_walk *walk) {
    return *walk->at == '[' &&
           (text_starts_with(walk->at, "[abi:") || text_starts_with(walk->at, "[...]"));
}

// Rust's "f::<T>" is "f<T>".
static bool is_turbofish(const struct name_walk *walk) {
    return piece_is(walk, "::") && walk->at[2] == '<';
}

enum form { WHOLE, BRIEF };

// Each writer copies from `text` up to `end`, and returns what follows its NUL. A brief form leaves
// out `const`, and the scopes of the types within brackets.
static char *write_form(char *out, const char *text, const char *end, enum form form) {
    char *word = out;
    for (struct name_walk walk = {.at = text}; name_walk_next(&walk) && walk.at < end;) {
        if (is_turbofish(&walk))
            continue;
        if (is_decoration(&walk)) {
            name_walk_skip_group(&walk);
        } else if (form == BRIEF && walk.depth > 0 && separates_scopes(&walk)) {
            out = word;
        } else if (form == WHOLE || !piece_is(&walk, "const")) {
            out = put(out, &walk);
            word = is_word_byte(*walk.at) ? word : out;
        }
    }
    *out = '\0';
    return out + 1;
}

// The type within "<T as Trait>" or "(*T)", without its arguments.
static char *put_receiver(char *out, struct name_walk *walk, const char *end) {
    int depth = walk->depth;
    bool in_trait = false;
    while (name_walk_next(walk) && walk->at < end && walk->depth > depth) {
        in_trait |= text_starts_with(walk->at, " as ");
        if (walk->opens)
            name_walk_skip_group(walk);
        else if (!in_trait)
            out = put(out, walk);
    }
    return out;
}

static char *write_bare(char *out, const char *text, const char *end) {
    for (struct name_walk walk = {.at = text}; name_walk_next(&walk) && walk.at < end;) {
        bool rust_type = *walk.at == '<' && walk.at == text;
        bool go_receiver = *walk.at == '(' && walk.at[1] == '*';
        if (rust_type || go_receiver) {
            walk.length += go_receiver;
            out = put_receiver(out, &walk, end);
        } else if (*walk.at == '<' || *walk.at == '[') {
            name_walk_skip_group(&walk);
        } else if (!is_turbofish(&walk)) {
            out = put(out, &walk);
        }
    }
    *out = '\0';
    return out + 1;
}

bool name_forms_make(const char *name, struct name_forms *forms) {
    size_t length = strlen(name);
    char *out = malloc(3 * length + 5);
    *forms = (struct name_forms){.base = out};
    if (!out)
        return false;
    forms->generated =
        strchr(name, ' ') && (strstr(name, " thunk to ") || strstr(name, "clone for ") ||
                              strstr(name, " function for "));
    struct layout layout = find_layout(name, forms->generated);
    forms->bare = write_form(out, layout.name, layout.parameters, WHOLE);
    forms->brief = write_bare(forms->bare, layout.name, layout.parameters);
    forms->parameters = write_form(forms->brief, layout.name, layout.parameters, BRIEF);
    forms->brief_parameters =
        write_form(forms->parameters, layout.parameters, name + length, WHOLE);
    write_form(forms->brief_parameters, layout.parameters, name + length, BRIEF);
    if (strcmp(forms->brief_parameters, "(void)") == 0)
        memcpy(forms->brief_parameters, "()", sizeof "()");
    return true;
}

void name_forms_clear(struct name_forms *forms) {
    free(forms->base);
    *forms = (struct name_forms){0};
}
