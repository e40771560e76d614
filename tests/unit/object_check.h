// Calls every function of src/binary on a file, and aborts if one breaks a promise of its header.
#ifndef EBPROF_TESTS_OBJECT_CHECK_H
#define EBPROF_TESTS_OBJECT_CHECK_H

#include "binary/object.h"

void check_object(struct object *object);
// Any text as a source, in each function of an object.
void check_source_text(const char *text, struct object *object);

void check_name(const char *raw_name);

// Returns whether the bytes could be opened as an object.
bool check_object_bytes(const uint8_t *bytes, size_t size);

#endif
