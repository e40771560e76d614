// What each language's runtime does differently from C. A runtime is a folder here that defines a
// struct runtime, and an entry in the list in runtime.c.
#ifndef EBPROF_RUNTIME_RUNTIME_H
#define EBPROF_RUNTIME_RUNTIME_H

#include "binary/object.h"

struct spelling {
    char *text;
    const char *trait; // If it goes by a Rust trait, that trait's name within an earlier spelling.
    size_t trait_length;
};

// Writes a demangled name as source code would, in no more bytes. False if it has no such spelling.
typedef bool respell_fn(const char *name, struct spelling *spelt);

struct runtime {
    respell_fn *const *respellings; // Ends with NULL. Each also sees what those before it wrote.
    // Whether an object passes arguments as the members below say; NULL if it always does as C.
    bool (*owns)(const struct object *object);
    const char *(*why_no_arguments)(const struct object *object);
    bool (*compiled)(struct object *object); // Whether its compiler made some of the object.
    const char *noinline;
};
extern const struct runtime *const runtimes[]; // Ends with NULL.

// What the user must do before the arguments and results of this object's functions can be read;
// NULL if they can be.
const char *runtime_why_no_arguments(const struct object *object);

// What keeps a function of this object from being inlined, as its source would say it.
const char *runtime_noinline(struct object *object);

#endif
