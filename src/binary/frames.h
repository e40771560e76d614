// Where a function's frame is at each instruction, from .eh_frame or Go's tables.
#ifndef EBPROF_BINARY_FRAMES_H
#define EBPROF_BINARY_FRAMES_H

#include "binary/object.h"

// How to find the caller's stack pointer (the CFA).
enum frame_base {
    FRAME_UNKNOWN,   // No rule, or one that is not listed here.
    FRAME_SP,        // SP + offset. At a function's entry, that is what a call pushes.
    FRAME_FP,        // FP + offset.
    FRAME_FP_SAVED,  // The word at FP + offset: a function that realigns its stack.
    FRAME_FP2,       // A second frame pointer + offset, as in the dynamic loader's resolver.
    FRAME_SP_SAVED,  // The word at SP + offset, plus the addend: hand-written cryptography.
    FRAME_PLT,       // SP + 8, and 8 more from byte 11 of each 16.
    FRAME_RECORD,    // FP points at a saved FP and a return address, perhaps on another stack.
    FRAME_CGO_CALL,  // At SP are a goroutine, and how far below its stack's top SP was there.
    FRAME_SIGNAL,    // The kernel's signal frame is at SP.
    FRAME_OUTERMOST, // There is no caller.
};

enum saved_fp {
    FP_UNCHANGED,
    FP_AT_CFA, // The word at CFA + fp_offset.
    FP_AT_FP,  // The word at FP + fp_offset.
    FP_LOST,
};

enum { FP2_LOST = INT16_MAX };

// Holds from `start` to the next rule.
struct frame_rule {
    elf_address start;
    enum frame_base base;
    int32_t offset;
    enum saved_fp saved_fp;
    int32_t fp_offset;
    int16_t addend;
    int16_t fp2_offset;    // From the CFA to where FP2 is saved; 0 if it is unchanged, or FP2_LOST.
    int32_t return_offset; // The same for the return address; 0 while it is in the link register.
};

struct frame_rule object_frame_rule(struct object *object, elf_address address);

// Every rule by rising address, with FRAME_UNKNOWN in the gaps and at the end. Stops early, and
// returns false, when `visit` does. These are for walking stacks, so they include some that no
// probe should rest on: those of .debug_frame, and those that lead across Go's stack switches.
bool object_each_frame_rule(struct object *object,
                            bool (*visit)(const struct frame_rule *rule, void *context),
                            void *context);

#endif
