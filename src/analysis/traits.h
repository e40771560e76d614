// What code can do that matters to a uretprobe, and the library functions that are known by name.
#ifndef EBPROF_ANALYSIS_TRAITS_H
#define EBPROF_ANALYSIS_TRAITS_H

#include "arch/stack.h"

enum trait {
    TRAIT_READS_RETURN = STACK_READS_RETURN, // Reads or moves its own return address.
    TRAIT_SWITCHES = STACK_SWITCHES,         // Loads SP from elsewhere.
    TRAIT_WALKS_STACK = STACK_WALKS,
    TRAIT_UNWINDS = 1 << 3,
    TRAIT_LOADS_CODE = 1 << 4,
    TRAIT_CANCELS = 1 << 5,  // Unwinds if its thread is cancelled.
    TRAIT_INDIRECT = 1 << 6, // Calls through a pointer.
    TRAIT_OPAQUE = 1 << 7,   // Calls library code that was not examined.
    TRAIT_UNREADABLE = 1 << 8,
    TRAIT_ENDS_PROCESS = 1 << 9,
    // Each is harmless alone, and together they make a coroutine's switch.
    TRAIT_SETJMP = 1 << 10,
    TRAIT_LONGJMP = 1 << 11,
};

struct known_function {
    bool known; // There is no need to look at its code.
    unsigned traits;
};

// What a function of this name does. The name proves it harmless only in a system library.
struct known_function known_function(const char *raw_name, const struct object *object);

// A library on the reviewed list. Some of these can throw or switch stacks, but only when the
// program asks them to, which its own imports show.
bool is_system_library(const struct object *object);

#endif
