#include "arch/usdt_operands.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_ARGUMENT = 512 };

// Spaces part the arguments, but not within brackets.
static size_t argument_length(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || text[length] != ' '); length++)
        depth += !!strchr("([", text[length]) - !!strchr(")]", text[length]);
    return length;
}

// "-4@OPERAND" is signed, and "8f@OPERAND" is a floating-point number.
static const char *read_argument(struct object *object, const char *text,
                                 struct fetch_operand *operand) {
    const char *at = strchr(text, '@');
    operand->is_signed = *text == '-';
    const char *size = text + operand->is_signed;
    if (at && at > size && at[-1] == 'f')
        return "it is a floating-point number";
    if (at != size + 1 || !strchr("1248", *size))
        return "its note does not say that it has 1, 2, 4 or 8 bytes";
    operand->bytes = (unsigned)(*size - '0');
    return usdt_read_operand(object, at + 1, operand);
}

size_t usdt_operands_of(struct object *object, const struct usdt_probe *probe,
                        struct fetch_operand operands[MAX_OPERANDS]) {
    size_t count = 0;
    for (const char *at = probe->arguments; *(at += strspn(at, " ")) && count < MAX_OPERANDS;) {
        char text[LONGEST_ARGUMENT];
        size_t length = argument_length(at);
        snprintf(text, sizeof text, "%.*s", (int)length, at);
        at += length;
        struct fetch_operand *operand = &operands[count++];
        *operand = (struct fetch_operand){.base = NO_REGISTER, .index = NO_REGISTER};
        operand->unreadable =
            length < sizeof text ? read_argument(object, text, operand) : UNKNOWN_OPERAND;
    }
    return count;
}
