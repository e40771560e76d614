// Chooses the instructions that stand for some opcodes of an interpreter. It proves that each run
// of such an opcode passes exactly one, that nothing else does, and where the frame is there.
#ifndef EBPROF_ANALYSIS_HANDLERS_H
#define EBPROF_ANALYSIS_HANDLERS_H

#include "analysis/dispatch.h"
#include "arch/transfers.h"

enum { MAX_WATCHED_OPCODES = 12 };

struct watched_opcode {
    uint8_t opcode;
    uint8_t action;      // Not 0. A handler may run on into another that has the same action.
    bool needs_position; // The frame must say by then which instruction it is at.
    bool needs_no_frame;
};

struct bytecode {
    const char *loop; // The function that evaluates it. Its second argument is the frame.
    struct opcode_range unused;
    int32_t position; // Each handler stores its instruction's address at this offset in the frame.
    // With none, the loop is called anew for each call, and its entry and exits are watched.
    struct watched_opcode watched[MAX_WATCHED_OPCODES];
};

struct handler_point {
    struct instruction instruction;
    struct word_operand frame;
    uint8_t action;
    bool acts[2]; // When it goes onwards, and when it is a branch that is taken.
};

struct handler_points {
    struct handler_point *items;
    size_t count;
};

// Appends the points, or sets `*flaw` to a constant that says why there can be none. False when out
// of memory.
bool handlers_place(struct code_index *index, elf_address loop, const struct bytecode *bytecode,
                    bool avoid_calls, struct handler_points *points, const char **flaw);

#endif
