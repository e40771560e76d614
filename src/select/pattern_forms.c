#include "select/pattern_forms.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"

bool is_word_byte(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '_' || byte == '$' || (byte & 0x80);
}

// The length of what follows the word "operator" and belongs to it.
static size_t operator_length(const char *text) {
    static const char *const signs[] = {
        "<<=", "<=>", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">"};
    size_t spaces = strspn(text, " ");
    const char *sign = text + spaces;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (text_starts_with(sign, signs[i]))
            return spaces + strlen(signs[i]);
    if (*sign == ',') // In "operator,other" it parts two names.
        return !sign[1] || strchr("(<,", sign[1]) ? spaces + 1 : 0;
    if (text_starts_with(sign, "new[]") || text_starts_with(sign, "delete[]"))
        return spaces + strcspn(sign, "]") + 1;
    return spaces;
}

static size_t piece_length(const char *text) {
    size_t length = 0;
    while (is_word_byte(text[length]))
        length++;
    if (length == strlen("operator") && text_starts_with(text, "operator"))
        return length + operator_length(text + length);
    if (length > 0)
        return length;
    bool pair = (text[0] == ':' && text[1] == ':') || (text[0] == '-' && text[1] == '>') ||
                (text[0] == '\\' && text[1]);
    return pair ? 2 : 1;
}

struct name_walk name_walk_start(const char *name) {
    return (struct name_walk){.start = name, .at = name};
}

bool name_walk_next(struct name_walk *walk) {
    walk->at += walk->length;
    walk->depth += walk->opens;
    char byte = *walk->at;
    walk->length = byte ? piece_length(walk->at) : 0;
    walk->opens = byte == '(' || byte == '<' || byte == '[' || byte == '{';
    walk->closes = walk->depth > 0 && (byte == ')' || byte == '>' || byte == ']' || byte == '}');
    walk->depth -= walk->closes;
    return byte;
}

static bool piece_is(const struct name_walk *walk, const char *text) {
    return *walk->at == *text && walk->length == strlen(text) &&
           memcmp(walk->at, text, walk->length) == 0;
}

static bool parts_scopes(const struct name_walk *walk) {
    return piece_is(walk, "::") || *walk->at == '.' || *walk->at == '/';
}

const char *name_without_scope(const char *form) {
    if (!strpbrk(form, ":./"))
        return NULL;
    for (struct name_walk walk = name_walk_start(form); name_walk_next(&walk);)
        if (walk.depth == 0 && parts_scopes(&walk) && walk.at[walk.length])
            return walk.at + walk.length;
    return NULL;
}

struct outline {
    const char *name, *parameters;
};

static struct outline find_outline(const char *text, bool generated) {
    const char *name = text, *parameters = NULL, *after_space = text;
    bool in_operator = false;
    struct name_walk walk = name_walk_start(text);
    while (name_walk_next(&walk)) {
        if (walk.depth > 0)
            continue;
        in_operator |= text_starts_with(walk.at, "operator ");
        if (*walk.at == ' ' && !in_operator && !parameters && !strchr(" (<", walk.at[1])) {
            after_space = walk.at + 1;
        } else if (*walk.at == '(' && walk.at > text && !strchr(".:", walk.at[-1])) {
            parameters = walk.at;
            name = after_space;
        } else if (parts_scopes(&walk) || text_starts_with(walk.at, "[clone")) {
            parameters = NULL;
        }
    }
    if (!parameters)
        return (struct outline){text, walk.at};
    return (struct outline){generated ? text : name, parameters};
}

static char *put(char *out, const struct name_walk *walk) {
    for (size_t i = 0; i < walk->length; i++)
        if (walk->at[i] != ' ')
            *out++ = walk->at[i];
    return out;
}

static void skip_group(struct name_walk *walk) {
    int depth = walk->depth;
    while (name_walk_next(walk) && walk->depth > depth)
        continue;
}

static bool is_decoration(const struct name_walk *walk) {
    return *walk->at == '[' &&
           (text_starts_with(walk->at, "[abi:") || text_starts_with(walk->at, "[...]"));
}

// Rust's "f::<T>" is "f<T>".
static bool is_turbofish(const struct name_walk *walk) {
    return piece_is(walk, "::") && walk->at[2] == '<';
}

// Each writer copies from `text` up to `end`, and returns what follows its NUL.
static char *write_whole(char *out, const char *text, const char *end) {
    for (struct name_walk walk = name_walk_start(text); name_walk_next(&walk) && walk.at < end;) {
        if (is_decoration(&walk))
            skip_group(&walk);
        else if (!is_turbofish(&walk))
            out = put(out, &walk);
    }
    *out = '\0';
    return out + 1;
}

// Leaves out `const`, and the scopes of the types within brackets.
static char *write_brief(char *out, const char *text, const char *end) {
    char *word = out;
    for (struct name_walk walk = name_walk_start(text); name_walk_next(&walk) && walk.at < end;) {
        if (is_turbofish(&walk))
            continue;
        if (is_decoration(&walk)) {
            skip_group(&walk);
        } else if (walk.depth > 0 && parts_scopes(&walk)) {
            out = word;
        } else if (!piece_is(&walk, "const")) {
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
            skip_group(walk);
        else if (!in_trait)
            out = put(out, walk);
    }
    return out;
}

static char *write_bare(char *out, const char *text, const char *end) {
    for (struct name_walk walk = name_walk_start(text); name_walk_next(&walk) && walk.at < end;) {
        bool rust_type = *walk.at == '<' && walk.at == text;
        bool go_receiver = *walk.at == '(' && walk.at[1] == '*';
        if (rust_type || go_receiver) {
            walk.length += go_receiver;
            out = put_receiver(out, &walk, end);
        } else if (*walk.at == '<' || *walk.at == '[') {
            skip_group(&walk);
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
    struct outline outline = find_outline(name, forms->generated);
    forms->bare = write_whole(out, outline.name, outline.parameters);
    forms->brief = write_bare(forms->bare, outline.name, outline.parameters);
    forms->parameters = write_brief(forms->brief, outline.name, outline.parameters);
    forms->brief_parameters = write_whole(forms->parameters, outline.parameters, name + length);
    write_brief(forms->brief_parameters, outline.parameters, name + length);
    if (strcmp(forms->brief_parameters, "(void)") == 0)
        memcpy(forms->brief_parameters, "()", sizeof "()");
    return true;
}

void name_forms_clear(struct name_forms *forms) {
    free(forms->base);
    *forms = (struct name_forms){0};
}
