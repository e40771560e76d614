// A quick pass over code for the byte patterns of a few instructions. It decodes nothing, so it
// misses none of them and also finds some that are only parts of others.
#ifndef EBPROF_ARCH_SCAN_H
#define EBPROF_ARCH_SCAN_H

#include "binary/object.h"

enum finding_kind { FOUND_CALL, FOUND_JUMP, FOUND_ADDRESS, FOUND_STACK_LOAD };

struct finding {
    enum finding_kind kind;
    bool through_slot; // `target` is where the address is kept.
    elf_address source, target;
};

typedef bool finding_fn(const struct finding *finding, void *context);

// Stops, and returns false, when `note` does or the code cannot be read.
bool scan_code(const struct object *object, struct extent code, finding_fn *note, void *context);

// Jumps with short distances are left out of that, since too many bytes look like one. But they can
// only be close by: this finds those into an extent from outside it.
bool scan_short_jumps(struct object *object, struct extent into, finding_fn *note, void *context);

#endif
