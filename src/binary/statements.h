// Where the statements of a source file are, by DWARF's line tables.
#ifndef EBPROF_BINARY_STATEMENTS_H
#define EBPROF_BINARY_STATEMENTS_H

#include "binary/lines.h"

struct statement {
    elf_address address; // Only the table says that an instruction starts here.
    const char *file;    // Equal paths are one pointer.
    uint32_t line, column;
    bool begins;    // Otherwise it is only some later instructions of one.
    bool continues; // The last to begin before it in the table has the same line and column.
};
struct statements {
    struct statement *items;
    size_t count;
};

// Appends those of the files whose paths end with `name`, by line and then by address. False when
// out of memory.
bool object_statements_in(struct object *object, const char *name, struct statements *statements);

// Whether a line that binary/lines.h has given is the statement's.
bool statement_is_on(const struct statement *statement, struct source_line line);

#endif
