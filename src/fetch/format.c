#include "fetch/format.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

void fetch_format_clear(struct fetch_format *format) {
    list_each (name, &format->names)
        free(name->name);
    list_free(&format->names);
    format->style = STYLE_NONE;
}

// With the fewest digits that tell it from its neighbours.
static char *format_real(uint64_t number, bool is_double) {
    enum { USUAL_DIGITS = 6, MOST_DIGITS = 17 };
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } real = {number};
    double value = is_double ? real.wide : real.narrow;
    for (int digits = USUAL_DIGITS;; digits++) {
        struct short_text text = short_format("%.*g", digits, value);
        if (digits == MOST_DIGITS ||
            (is_double ? strtod(text.text, NULL) : strtof(text.text, NULL)) == value)
            return strdup(text.text);
    }
}

char *fetch_format_number(const struct fetch_format *format, uint64_t number) {
    list_each (name, &format->names)
        if (name->value == number)
            return strdup(name->name);
    if (format->style == STYLE_FLOAT || format->style == STYLE_DOUBLE)
        return format_real(number, format->style == STYLE_DOUBLE);
    if (format->style == STYLE_HEX)
        return text_format("0x%" PRIx64, number);
    return format->style == STYLE_SIGNED ? text_format("%" PRId64, (int64_t)number)
                                         : text_format("%" PRIu64, number);
}

char *fetch_format_category(const struct fetch_format *format, uint64_t key,
                            const struct category *category) {
    if (category->kind == FETCH_THREAD || category->kind == FETCH_PROCESS)
        return text_format("%" PRIu64 " (%.*s)", key, COMM_SIZE, category->text);
    return category->kind >= FETCH_TERMINATED ? strndup(category->text, FETCH_TEXT_BYTES)
                                              : fetch_format_number(format, key);
}

const char *fixed_category_name(enum category_id id) {
    return id == CATEGORY_BAD_POINTER    ? "(bad pointer)"
           : id == CATEGORY_NULL         ? "(null)"
           : id == CATEGORY_OUT_OF_RANGE ? "(out of range)"
           : id == CATEGORY_UNAVAILABLE  ? "(unavailable)"
                                         : "other";
}
