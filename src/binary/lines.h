// What DWARF, or Go's tables, say of the source.
#ifndef EBPROF_BINARY_LINES_H
#define EBPROF_BINARY_LINES_H

#include "binary/object.h"

struct source_line {
    const char *file; // NULL when unknown.
    uint32_t line;
};

// At a function's start, the line of its heading.
struct source_line object_line_at(struct object *object, elf_address address);

// The inlined functions at an address, innermost first, each with the line of its call. Returns
// how many were stored.
struct inlined_call {
    const char *raw_name;
    struct source_line called_from;
};
size_t object_inlined_at(struct object *object, elf_address address, struct inlined_call *calls,
                         size_t limit);

// How many inlined copies there are of the function whose own code is at `address`; and of one
// that is known by name alone. The search of a large file is bounded, and may find too few.
size_t object_inlined_copies(struct object *object, elf_address address);
size_t object_inlined_copies_named(struct object *object, const char *name);

// Visits the raw name of each function that DWARF shows to be inlined somewhere. Stops, and returns
// false, when `visit` does.
bool object_each_inlined(struct object *object, bool (*visit)(const char *raw_name, void *context),
                         void *context);

// Whether the counts are quick, as they are by Go's own tables.
bool object_knows_inlining(const struct object *object);

#endif
