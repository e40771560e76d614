// What code can do that matters to a uretprobe, and the functions that are known by name to do it.
#ifndef EBPROF_ANALYSIS_TRAITS_H
#define EBPROF_ANALYSIS_TRAITS_H

#include "arch/stack.h"
#include "binary/object.h"

enum trait {
    TRAIT_READS_RETURN = STACK_READS_RETURN, // Reads or moves its own return address.
    TRAIT_SWITCHES = STACK_SWITCHES,         // Loads SP from elsewhere.
    TRAIT_WALKS_STACK = STACK_WALKS,
    TRAIT_UNWINDS = 1 << 3,
    TRAIT_INDIRECT = 1 << 4,     // Calls through a pointer.
    TRAIT_UNREADABLE = 1 << 5,   // Runs code that could not be examined.
    TRAIT_ENDS_PROCESS = 1 << 6, // On purpose.
    TRAIT_SETJMP = 1 << 7,
    TRAIT_LONGJMP = 1 << 8,
    TRAIT_CANCELS = 1 << 9, // Unwinds if its thread is cancelled.
};

struct known_function {
    bool known; // There is no need to look at its code.
    unsigned traits;
};

// What a function of this name does. Outside the C library, its code is examined as well.
struct known_function known_function(const char *raw_name, struct object *object);

// Whether its callers keep their link register in another, and so have the same SP at their entry.
bool is_called_without_frame(struct object *object, elf_address address);

// The C library, a part of it, or its loader.
bool is_c_library(const struct object *object);

// `names` has a space on each side of each.
bool is_library_among(const struct object *object, const char *names);

// Whether an object imports one of these, or has it linked in statically. The list ends with NULL.
bool object_uses_any(struct object *object, const char *const *names);
#define USES_ANY(object, ...) object_uses_any(object, (const char *const[]){__VA_ARGS__, NULL})
extern const char *const longjmps[];

// A static program that has been stripped shows nothing of what it can do.
bool hides_what_it_uses(struct object *object);

#endif
