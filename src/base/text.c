#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

char *text_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

struct short_text short_format(const char *format, ...) {
    struct short_text shown;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(shown.text, sizeof shown.text, format, arguments);
    va_end(arguments);
    return shown;
}

bool text_copy(char **copy, const char *text) {
    *copy = text ? strdup(text) : NULL;
    return *copy || !text;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *text_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

unsigned text_distance(const char *a, const char *b, unsigned limit) {
    size_t a_length = strlen(a), b_length = strlen(b);
    if (b_length > TEXT_LONGEST_COMPARED || a_length > b_length + limit ||
        b_length > a_length + limit)
        return TEXT_FAR;
    unsigned rows[3][TEXT_LONGEST_COMPARED + 1];
    for (unsigned j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (unsigned i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], best = row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
            best = MIN(best, row[j]);
        }
        if (best > limit)
            return TEXT_FAR;
    }
    return rows[a_length % 3][b_length] > limit ? TEXT_FAR : rows[a_length % 3][b_length];
}

char *text_encode_utf8(char *end, uint32_t code_point) {
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    *end++ = (char)(leads[more] | code_point >> (6 * more));
    while (more-- > 0)
        *end++ = (char)(0x80 | (code_point >> (6 * more) & 0x3f));
    return end;
}

size_t text_decode_utf8(const char *text, uint32_t *code_point) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return length;
}

// Controls, line separators, and the marks that reorder the text around them.
static bool steers_terminal(uint32_t c) {
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || c == 0x61c || c == 0x200e || c == 0x200f ||
           (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

char *ebprof_printable(const char *text, char *buffer, size_t size) {
    if (size == 0)
        return buffer;
    size_t used = 0;
    while (text && *text) {
        uint32_t code_point = 0;
        size_t length = text_decode_utf8(text, &code_point);
        bool escaped = length == 0 || steers_terminal(code_point);
        size_t written = escaped ? 4 : length;
        if (used + written >= size)
            break;
        if (escaped)
            snprintf(buffer + used, 5, "\\x%02x", (unsigned char)*text);
        else
            memcpy(buffer + used, text, length);
        used += written;
        text += escaped ? 1 : length;
    }
    buffer[used] = '\0';
    return buffer;
}

char *text_printable(const char *text) {
    size_t size = (text ? strlen(text) * strlen("\\xNN") : 0) + 1;
    char *copy = malloc(size);
    return copy ? ebprof_printable(text, copy, size) : NULL;
}

struct short_text text_for_signal(int number) {
    const char *name = sigabbrev_np(number);
    return name ? short_format("signal %d (SIG%s)", number, name)
                : short_format("signal %d", number);
}

const char *text_for_no_losses(bool may_miss_calls) {
    return may_miss_calls ? "No loss was counted, but calls may be missed: see the warnings."
                          : "Nothing was lost.";
}

bool text_is_python_source(const char *object) {
    return text_ends_with(object, ".py") || (*object == '<' && text_ends_with(object, ">"));
}
