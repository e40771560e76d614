#include <string.h>

#include "base/text.h"
#include "runtime/python/python.h"

enum { UTF8_LONGEST = 4, SURROGATES = 0xd800, SURROGATES_END = 0xe000, UNICODE_END = 0x110000 };

static bool is_character(uint32_t code_point) {
    return code_point && code_point < UNICODE_END &&
           (code_point < SURROGATES || code_point >= SURROGATES_END);
}

char *python_text_decode(struct python_text text, const void *characters, size_t size,
                         bool kept_end) {
    bool is_read = text.width && text.width <= sizeof(uint32_t);
    size_t count = is_read ? counter_min(text.bytes, size) / text.width : 0;
    char *decoded = malloc(count * UTF8_LONGEST + sizeof "...");
    if (!decoded)
        return NULL;
    char *end = stpcpy(decoded, text.is_cut && kept_end ? "..." : "");
    for (size_t i = 0; i < count; i++) {
        uint32_t code_point = 0;
        memcpy(&code_point, (const char *)characters + i * text.width, text.width);
        end = text_encode_utf8(end, is_character(code_point) ? code_point : '?');
    }
    stpcpy(end, text.is_cut && !kept_end ? "..." : "");
    return decoded;
}
