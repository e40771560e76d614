// How what a source reads is shown.
#ifndef EBPROF_FETCH_FORMAT_H
#define EBPROF_FETCH_FORMAT_H

#include "base/list.h"
#include "bpf/wire/core.h"

enum fetch_style { STYLE_NONE, STYLE_SIGNED, STYLE_UNSIGNED, STYLE_HEX, STYLE_FLOAT, STYLE_DOUBLE };

struct value_name {
    uint64_t value;
    char *name;
};

struct fetch_format {
    enum fetch_style style; // Of a number. STYLE_NONE where there is no source.
    LIST(struct value_name) names;
};

void fetch_format_clear(struct fetch_format *format);

// These return a new string; NULL when out of memory.
char *fetch_format_number(const struct fetch_format *format, uint64_t number);
char *fetch_format_category(const struct fetch_format *format, uint64_t key,
                            const struct category *category);

// The name of a category below CATEGORY_FIRST.
const char *fixed_category_name(enum category_id id);

#endif
