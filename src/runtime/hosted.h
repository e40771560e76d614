// Languages that an interpreter or a JIT runs. Their functions are in no file's symbols.
#ifndef EBPROF_RUNTIME_HOSTED_H
#define EBPROF_RUNTIME_HOSTED_H

#include "binary/object.h"
#include "ebprof/profile.h"

#define GENERATED_CODE "[generated code]"

// The language that the object runs or starts, such as "Python"; NULL if none.
const char *hosted_language(struct object *object);

// What makes the object's JIT name its code in a perf map; NULL if it has none that is known.
const char *hosted_naming_advice(struct object *object);

// Sets a frame's function, and its file and line if the name from a perf map has them. False when
// out of memory.
bool hosted_split_name(const char *name, struct ebprof_frame *frame);

// Whether the code was generated as a JIT's is, though it is in a file: V8's interpreter.
bool hosted_code_at(struct object *object, elf_address address);

#endif
