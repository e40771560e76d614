// Finds CPython in a process, and checks against the live process that its layout is understood.
#ifndef EBPROF_RUNTIME_PYTHON_PYTHON_H
#define EBPROF_RUNTIME_PYTHON_PYTHON_H

#include "bpf/wire/python.h"
#include "target/address_space.h"

// The minor version of the CPython 3 that is in this file; 0 if it has none, or one before 3.9.
unsigned python_minor_version(struct object *object);

// Whether the file is CPython, or one of the modules that another build would have within it.
bool python_is_interpreter(struct object *object);

// The first object that holds an interpreter of Python, understood or not; or NULL.
const struct loaded_object *python_object(const struct address_space *space);

// Fails with -ENOENT if there is no Python; -EAGAIN while the loader is still at work on it; and
// -ENOTSUP for a build that is not understood. The message is a clause that names the file and the
// reason. The interpreter need not have started.
int python_find(const struct address_space *space, struct python_process *python,
                struct ebprof_error *error);

// The run address of an exported variable such as "PyLong_Type"; 0 if there is none.
uint64_t python_variable(const struct address_space *space, const char *name);

// A new UTF-8 string, with "..." where it was cut. `size` is the room that the characters were
// copied into. NULL when out of memory.
char *python_text_decode(struct python_text text, const void *characters, size_t size,
                         bool kept_end);

#endif
