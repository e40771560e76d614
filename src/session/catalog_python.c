// The rows of Python functions, which the programs hand out and define by themselves.
#include <string.h>

#include "base/text.h"
#include "session/catalog_state.h"

static bool label_row(struct catalog_row *row, const struct python_announcement *function) {
    const int most = PYTHON_UTF8_SIZE - 1;
    const char *file = function->names[PYTHON_FILE];
    if (!(row->key = text_format("%.*s\n%.*s", most, file, most, function->names[PYTHON_FUNCTION])))
        return false;
    char *name = row->key + strnlen(file, most);
    *name++ = '\0';
    row->label = (struct row_label){.name = name,
                                    .path = row->key,
                                    .line = function->line,
                                    .method = "Python: by the probes that every call in its "
                                              "interpreter passes"};
    row->is_python = true;
    return true;
}

static void take_styles(struct catalog *catalog, struct catalog_row *row,
                        const struct python_meaning *meaning) {
    row->label.by.style = meaning->sources[FETCH_FOR_BY].style;
    row->label.value.style = meaning->sources[FETCH_FOR_VALUE].style;
    for (size_t span = 0; span < catalog->request->span_names.count; span++) {
        struct catalog_row *begun = catalog->rows.items[catalog_span_row(catalog, span)];
        if (!(meaning->spans_begun >> span & 1))
            continue;
        if (begun->rules[0] && !begun->label.by.style)
            begun->label.by.style = STYLE_SIGNED;
        if (begun->rules[1] && !begun->label.value.style)
            begun->label.value.style = STYLE_SIGNED;
    }
}

bool catalog_name_python_row(struct catalog *catalog, uint32_t index,
                             const struct python_announcement *function) {
    const struct python_meaning *meaning = &function->meaning;
    struct catalog_row *row = catalog_make_row(catalog, index);
    if (!row || (!row->key && !label_row(row, function)))
        return false;
    row->marks = meaning->flags & ROW_MARK;
    row->is_root = meaning->flags & ROW_ROOT;
    row->label.groups = meaning->groups;
    row->label.named |= function->is_named;
    row->spans_begun = meaning->spans_begun;
    row->spans_ended = meaning->spans_ended;
    take_styles(catalog, row, meaning);
    if (!(meaning->flags & ROW_TIMED)) {
        catalog_stop_timing(catalog, index);
        return true;
    }
    catalog_python_row_arrive(catalog, row, !function->is_early);
    row->timed = true;
    row->removed = false;
    row->label.kind = ROW_OF_FUNCTION;
    return true;
}
