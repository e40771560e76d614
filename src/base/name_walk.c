#include "base/name_walk.h"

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
    if (*sign == ',') // In "operator,other" it separates two names.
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

void name_walk_skip_group(struct name_walk *walk) {
    int depth = walk->depth;
    while (name_walk_next(walk) && !(walk->closes && walk->depth == depth))
        continue;
}
