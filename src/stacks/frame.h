// A frame of a stored stack, before it has a name.
#ifndef EBPROF_STACKS_FRAME_H
#define EBPROF_STACKS_FRAME_H

#include "target/address_space.h"

enum stack_frame_kind {
    STACK_FRAME_NATIVE,      // In an object, which is NULL once it has been closed.
    STACK_FRAME_UNREAD_FILE, // At an offset in a file of which only the name is known.
    STACK_FRAME_UNKNOWN,     // At a run address.
    STACK_FRAME_GENERATED,   // The same, in a process that makes code.
    STACK_FRAME_VDSO,        // At an offset in it.
    STACK_FRAME_PYTHON,      // It has only a key.
};

struct stack_frame {
    enum stack_frame_kind kind;
    uint64_t key; // The same for the same frame in every process, and after its object is closed.
    struct code_location location;
    const char *file; // The name of an unread file.
};

#endif
