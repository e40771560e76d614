// The code of a bytecode interpreter that jumps from one opcode's handler to the next through a
// table. The table outlasts stripping, and it proves where each handler starts.
#ifndef EBPROF_ANALYSIS_DISPATCH_H
#define EBPROF_ANALYSIS_DISPATCH_H

#include "analysis/code_index.h"

enum { OPCODES = 256, NO_NODE = -1 };

// An instruction, and where control goes from it without a dispatch.
struct dispatch_node {
    struct instruction instruction;
    int32_t ways[2]; // Onwards, or by an unconditional jump; and by a branch that is taken.
};

struct dispatch {
    struct object *object;
    LIST(struct dispatch_node) nodes; // By address.
    int32_t entry, handlers[OPCODES]; // A handler that can never run may be NO_NODE.
    const char *flaw;                 // Why the rest cannot be used; or NULL.
};

// A whole run of numbers that are no opcodes, from 1 to 254. It tells one version's table from
// another's.
struct opcode_range {
    uint8_t first, last;
};

// `loop` is the function that dispatches. False when out of memory. Free the nodes in any case.
bool dispatch_read(struct code_index *index, elf_address loop, struct opcode_range unused,
                   struct dispatch *dispatch);

// Marks `from`, and each node that it leads to. A node that is marked already stops the search.
// False when out of memory.
bool dispatch_mark(const struct dispatch *dispatch, int32_t from, bool *marks);

#endif
