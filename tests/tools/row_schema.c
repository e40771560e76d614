// Copies docs/report.schema.json from standard input, with a row's keys written anew from
// src/model/row_fields.h. Its "required" list stays, since older reports lack the newer keys.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/layout.h"

#define REFERENCE(name) "\"$ref\": \"#/$defs/" name "\""
#define TYPE(name) "\"type\": \"" name "\""
#define NULLABLE(name) "\"type\": [\"" name "\", \"null\"]"
#define ARRAY(items) TYPE("array") ", \"items\": {" items "}"

static const char *type_of(const struct field *field) {
    bool nullable = field->flags & (IF_CALLED | IF_LOOPED | IF_KNOWN);
    switch (field->type) {
    case FIELD_U64:
        return nullable ? REFERENCE("count_or_null") : REFERENCE("count");
    case FIELD_REAL:
        return nullable ? NULLABLE("number") : TYPE("number");
    case FIELD_BOOL:
        return TYPE("boolean");
    case FIELD_TEXT:
        return field->flags & SPARSE ? TYPE("string") : NULLABLE("string");
    case FIELD_TEXTS:
        return ARRAY(TYPE("string"));
    case FIELD_HISTOGRAM:
        return REFERENCE("histogram");
    case FIELD_CAUSES:
        return REFERENCE("causes");
    default:
        if (field->layout == &share_layout)
            return ARRAY(REFERENCE("share"));
        if (field->layout == &point_layout)
            return ARRAY(REFERENCE("point"));
        fprintf(stderr, "row_schema: teach type_of() the type of \"%s\"\n", field->key);
        exit(1);
    }
}

// Copies or skips the lines up to and including the first that starts with `start`.
static void pass_lines(const char *start, bool copy) {
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        if (copy)
            fputs(line, stdout);
        if (start && strncmp(line, start, strlen(start)) == 0)
            return;
    }
    assert(!start);
}

int main(void) {
    pass_lines("    \"figures\": {", true);
    pass_lines("        \"name\": ", true);
    // The parts around it have the keys in which rows and categories differ.
    for (const struct field *field = row_layout.parts[1].fields; field->key; field++) {
        printf("        \"%s\": {%s", field->key, type_of(field));
        if (field->description)
            printf(", \"description\": \"%s\"", field->description);
        puts(field[1].key ? "}," : "}");
    }
    pass_lines("      }", false);
    puts("      }");
    pass_lines(NULL, true);
    return fflush(stdout) != 0;
}
