// One step from a frame to its caller on x86-64. Compiles as ordinary C too.
#ifndef EBPROF_BPF_UNWIND_STEP_H
#define EBPROF_BPF_UNWIND_STEP_H

#include "bpf/wire/unwind.h"

// The includer defines this. It stores 0 if the word cannot be read.
UNWIND_INLINE bool unwind_read(struct unwind_cursor *cursor, __u64 address, __u64 *word);

enum unwind_result { UNWIND_MORE, UNWIND_COMPLETE, UNWIND_CUT };

enum {
    UNWIND_LARGEST_FRAME = 1 << 20, // Of a frame without a rule; past it BP is no frame pointer.
    UNWIND_PLT_PUSHED = 11,
    // Within the kernel's struct ucontext.
    UNWIND_SIGNAL_BP = 120,
    UNWIND_SIGNAL_SP = 160,
    UNWIND_SIGNAL_IP = 168,
};

UNWIND_INLINE __u64 unwind_address(const struct unwind_cursor *cursor) {
    return cursor->ip - cursor->returning;
}

UNWIND_INLINE __u64 unwind_bp(struct unwind_cursor *cursor) {
    if (cursor->bp_saved)
        unwind_read(cursor, cursor->bp, &cursor->bp);
    cursor->bp_saved = false;
    return cursor->bp;
}

// Moves to the caller whose return address is at `slot`.
UNWIND_INLINE enum unwind_result unwind_return(struct unwind_cursor *cursor, __u64 slot) {
    cursor->sp = slot + 8;
    cursor->returning = true;
    if (!unwind_read(cursor, slot, &cursor->ip))
        return UNWIND_CUT;
    return cursor->ip ? UNWIND_MORE : UNWIND_COMPLETE;
}

UNWIND_INLINE enum unwind_result unwind_signal(struct unwind_cursor *cursor) {
    __u64 context = cursor->sp;
    cursor->bp = context + UNWIND_SIGNAL_BP;
    cursor->bp_saved = true;
    cursor->returning = false;
    if (!unwind_read(cursor, context + UNWIND_SIGNAL_IP, &cursor->ip) ||
        !unwind_read(cursor, context + UNWIND_SIGNAL_SP, &cursor->sp))
        return UNWIND_CUT;
    return UNWIND_MORE;
}

UNWIND_INLINE enum unwind_result unwind_frame_pointer(struct unwind_cursor *cursor) {
    __u64 bp = unwind_bp(cursor);
    if (bp - cursor->sp > UNWIND_LARGEST_FRAME || bp % 8)
        return UNWIND_CUT;
    cursor->bp_saved = true;
    // This was a guess, so a zero here does not prove that the stack ends.
    return unwind_return(cursor, bp + 8) == UNWIND_MORE ? UNWIND_MORE : UNWIND_CUT;
}

UNWIND_INLINE enum unwind_result unwind_step(struct unwind_cursor *cursor, union unwind_rule rule) {
    __u64 cfa = 0;
    if (rule.base == UNWIND_SP) {
        cfa = cursor->sp + rule.offset;
    } else if (rule.base == UNWIND_BP) {
        cfa = unwind_bp(cursor) + rule.offset;
    } else if (rule.base == UNWIND_BP_SAVED) {
        unwind_read(cursor, unwind_bp(cursor) + rule.offset, &cursor->ip);
        cfa = cursor->ip;
    } else if (rule.base == UNWIND_PLT) {
        cfa = cursor->sp + (cursor->ip % 16 >= UNWIND_PLT_PUSHED ? 16 : 8);
    } else if (rule.base == UNWIND_SIGNAL) {
        return unwind_signal(cursor);
    } else if (rule.base == UNWIND_OUTERMOST) {
        return UNWIND_COMPLETE;
    } else {
        return unwind_frame_pointer(cursor);
    }
    // A caller's frame lies above, except where a frame pointer leads back from a second stack.
    if (cfa <= cursor->sp && rule.base != UNWIND_BP)
        return UNWIND_CUT;

    if (rule.saved_bp == UNWIND_BP_AT_CFA)
        cursor->bp = cfa + rule.bp_offset;
    else if (rule.saved_bp == UNWIND_BP_AT_BP)
        cursor->bp = unwind_bp(cursor) + rule.bp_offset;
    else if (rule.saved_bp == UNWIND_BP_LOST)
        cursor->bp = 0;
    if (rule.saved_bp != UNWIND_BP_UNCHANGED)
        cursor->bp_saved = rule.saved_bp != UNWIND_BP_LOST;
    return unwind_return(cursor, cfa - 8);
}

// A step within the call whose return address is at `entry_sp`. That is known, so the call is left
// rightly even where its code has no rules, as musl's has none.
UNWIND_INLINE enum unwind_result unwind_step_within(struct unwind_cursor *cursor,
                                                    union unwind_rule rule, __u64 entry_sp) {
    if (rule.base != UNWIND_NO_RULE && cursor->sp < entry_sp &&
        unwind_step(cursor, rule) == UNWIND_MORE && cursor->sp <= entry_sp + 8)
        return UNWIND_MORE;
    return unwind_return(cursor, entry_sp);
}

#endif
