// What the code of each language's runtime does differently from C.
#ifndef EBPROF_RUNTIME_RUNTIME_H
#define EBPROF_RUNTIME_RUNTIME_H

#include "binary/object.h"

// What the user must do before the arguments and results of this object's functions can be read;
// NULL if they can be.
const char *runtime_why_no_arguments(const struct object *object);

// How many argument words a string takes.
unsigned runtime_string_words(const struct object *object);

#endif
