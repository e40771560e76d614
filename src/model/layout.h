// The members of each struct of a profile: their types, how they combine, and their keys in the
// JSON report. model/record.h and the JSON writer and reader all follow these tables.
#ifndef EBPROF_MODEL_LAYOUT_H
#define EBPROF_MODEL_LAYOUT_H

#include <string.h>

#include "ebprof/profile.h"

#define REPORT_FORMAT "ebprof-report"
#define REPORT_VERSION 1

enum field_type {
    FIELD_U64,
    FIELD_U32,
    FIELD_INT,
    FIELD_BOOL,
    FIELD_REAL,
    FIELD_TEXT,
    FIELD_TEXTS,
    FIELD_HEX,    // A uint64_t in a string, since most programs would round it as a number.
    FIELD_DIGITS, // The same in decimal.
    FIELD_PARENT,
    FIELD_FUNCTION,
    FIELD_HISTOGRAM,
    FIELD_CAUSE,
    FIELD_CAUSES,  // A uint64_t for each.
    FIELD_RECORD,  // A pointer to a struct.
    FIELD_RECORDS, // A list of pointers to structs.
    FIELD_LOSS_COUNTS,
    FIELD_LOSS_ADVICE,
    FIELD_FUNCTION_NAME,
    FIELD_DATE,
    // These take the whole struct.
    FIELD_ARGUMENTS,
    FIELD_CALL_NAME,
};

// What a merge of runs, and an interval between two snapshots, make of a field.
enum field_rule {
    NO_RULE, // Nothing: it is derived, or has code of its own.
    LABEL,   // It says what the record is of, and is copied.
    SUM,     // Added, and subtracted. A U64, REAL, HISTOGRAM or CAUSES.
    EXTREME, // The largest of the runs, and the later snapshot's. A U64 or BOOL.
    LEVEL,   // Added, and the later snapshot's. A U64.
};

enum field_flag {
    REQUIRED = 1 << 0, // A report without it is damaged.
    DERIVED = 1 << 1,  // Worked out anew on reading.
    SPARSE = 1 << 2,   // Left out when empty.
    DETAIL = 1 << 3,   // Left out of a summary.
    // It is null unless:
    IF_CALLED = 1 << 4,   // the row has calls;
    IF_LOOPED = 1 << 5,   // the profile's root has calls;
    IF_KNOWN = 1 << 6,    // the bool at `known` is set.
    UNLESS_SPAN = 1 << 7, // the call is no span.
    // Records are the same thing if they agree in these fields:
    KEY_IN_RUN = 1 << 8,      // in two snapshots of one run;
    KEY_ACROSS_RUNS = 1 << 9, // in two runs.
    KEY = KEY_IN_RUN | KEY_ACROSS_RUNS,
    PATH = 1 << 10, // Across runs only its file name counts.
};

struct field {
    const char *key; // NULL ends a table.
    enum field_type type;
    enum field_rule rule;
    unsigned flags;
    const char *description; // For the schema; may be NULL.
    size_t offset, size, known;
    const struct layout *layout;
    size_t most; // The limit of a list that is searched for each item of another; 0 for none.
};

// A struct's fields, in up to five tables so that layouts can share some.
struct layout {
    size_t size;
    struct layout_part {
        const struct field *fields;
        size_t offset; // Of the inner struct that the table describes.
    } parts[6];
};

extern const struct layout profile_layout, row_layout, share_layout, point_layout, node_layout,
    frame_layout, slow_call_layout, mark_layout, heap_layout, allocator_layout, site_layout,
    heap_function_layout, heap_label_layout, heap_category_layout, target_layout, setting_layout,
    cost_layout, loss_layout, sample_layout, wait_layout, waker_layout;

static inline bool field_is_list(const struct field *field) {
    return field->type == FIELD_TEXTS || field->type == FIELD_RECORDS ||
           field->type == FIELD_LOSS_COUNTS;
}

// Visits a layout's fields: for (struct walk walk = {layout}; walk_next(&walk);)
// A string's layout is NULL, and has none.
struct walk {
    const struct layout *layout;
    size_t part;
    const struct field *field;
    size_t offset; // Of the field's member in the outer struct.
};

bool walk_next(struct walk *walk);

// Any list of pointers. Copied in and out, since it is not the list's own type.
struct pointers {
    void **items;
    size_t count;
};

static inline struct pointers pointers_at(const void *list) {
    struct pointers pointers;
    memcpy(&pointers, list, sizeof pointers);
    return pointers;
}

static inline void *pointer_at(const void *member) {
    void *pointer;
    memcpy(&pointer, member, sizeof pointer);
    return pointer;
}

#endif
