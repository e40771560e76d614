// Languages that an interpreter or a JIT runs. Their functions are in no file's symbols.
#ifndef EBPROF_RUNTIME_HOSTED_H
#define EBPROF_RUNTIME_HOSTED_H

#include "binary/object.h"

// The language that the object runs or starts, such as "Python"; NULL if none.
const char *hosted_language(struct object *object);

// Whether the code was generated as a JIT's is, though it is in a file: V8's interpreter.
bool hosted_code_at(struct object *object, elf_address address);

#endif
