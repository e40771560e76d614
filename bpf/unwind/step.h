// One step from a frame to its caller. Plain C, so that tests can run it.
#ifndef EBPROF_BPF_UNWIND_STEP_H
#define EBPROF_BPF_UNWIND_STEP_H

#include "bpf/arch/arch.h"
#include "bpf/wire/unwind.h"

#ifdef __bpf__ // A test includes a platform of its own first.
#include "bpf/helpers/kernel.h"
#endif

enum unwind_result { UNWIND_MORE, UNWIND_COMPLETE, UNWIND_CUT };

enum {
    UNWIND_LARGEST_FRAME = 1 << 20, // Of a frame without a rule; past it, FP is used otherwise.
    UNWIND_WINDOW_WORDS = 64,
    NO_WINDOW = 1,
};

// A part of the stack of a thread that is not the current one.
struct stack_copy {
    __u64 start, size; // The size is 0 for none.
    __u64 address;     // Of the copy, in the kernel.
};

struct unwind_cursor {
    __u64 ip, sp;
    __u64 fp;  // The frame pointer, or with `fp_saved` where that is: most frames never need it.
    __u64 fp2; // Likewise.
    bool fp_saved, fp2_saved;
    bool returning;   // `ip` is a return address, which may lie past the end of its function.
    bool sp_is_guess; // It is somewhere below the true one. Only with a link register.

    struct stack_copy copy;

    // A copy of an aligned piece of the stack, since a read costs the same for one word as for all.
    __u64 window_at;
    __u64 window[UNWIND_WINDOW_WORDS];
};

// A read that fails leaves zeros.
INLINE bool read_stack(const struct unwind_cursor *cursor, void *bytes, __u32 size, __u64 address) {
#ifdef __bpf__
    const struct stack_copy *copy = &cursor->copy;
    __u64 offset = address - copy->start;
    if (copy->size)
        return bpf_probe_read_kernel(
                   bytes, size,
                   offset <= copy->size - size ? (const void *)(copy->address + offset) : 0) == 0;
#endif
    (void)cursor;
    return read_user(bytes, size, address);
}

// Stores 0 if the word cannot be read.
INLINE bool unwind_read(struct unwind_cursor *cursor, __u64 address, __u64 *word) {
    __u64 start = address & ~(sizeof cursor->window - 1);
    if (address % 8)
        return read_stack(cursor, word, sizeof *word, address);
    if (start != cursor->window_at)
        cursor->window_at =
            read_stack(cursor, cursor->window, sizeof cursor->window, start) ? start : NO_WINDOW;
    *word = cursor->window[address / 8 % UNWIND_WINDOW_WORDS];
    return cursor->window_at == start;
}

INLINE __u64 unwind_address(const struct unwind_cursor *cursor) {
    return cursor->ip - cursor->returning;
}

INLINE __u64 unwind_fp(struct unwind_cursor *cursor) {
    if (cursor->fp_saved)
        unwind_read(cursor, cursor->fp, &cursor->fp);
    cursor->fp_saved = false;
    return cursor->fp;
}

INLINE __u64 unwind_fp2(struct unwind_cursor *cursor) {
    if (cursor->fp2_saved)
        unwind_read(cursor, cursor->fp2, &cursor->fp2);
    cursor->fp2_saved = false;
    return cursor->fp2;
}

// Moves to the caller whose return address is at `slot`.
INLINE enum unwind_result unwind_return(struct unwind_cursor *cursor, __u64 slot) {
    cursor->sp = slot + ARCH_CALL_BYTES;
    cursor->returning = true;
    if (!unwind_read(cursor, slot, &cursor->ip))
        return UNWIND_CUT;
    cursor->ip = without_signature(cursor->ip);
    return cursor->ip ? UNWIND_MORE : UNWIND_COMPLETE;
}

INLINE enum unwind_result unwind_signal(struct unwind_cursor *cursor) {
    __u64 context = cursor->sp;
    cursor->fp = context + ARCH_SIGNAL_FP;
    cursor->fp2 = context + ARCH_SIGNAL_FP2;
    cursor->fp_saved = cursor->fp2_saved = true;
    cursor->returning = cursor->sp_is_guess = false;
    if (!unwind_read(cursor, context + ARCH_SIGNAL_IP, &cursor->ip) ||
        !unwind_read(cursor, context + ARCH_SIGNAL_SP, &cursor->sp))
        return UNWIND_CUT;
    return UNWIND_MORE;
}

// A function that saves its return address itself may put its record anywhere in its frame.
INLINE enum unwind_result unwind_record(struct unwind_cursor *cursor) {
    __u64 fp = unwind_fp(cursor);
    cursor->fp_saved = true;
    if (ARCH_HAS_LINK_REGISTER) {
        cursor->sp_is_guess = true;
        cursor->fp2 = cursor->fp2_saved = 0;
    }
    return unwind_return(cursor, fp + ARCH_FP_TO_RETURN_SLOT);
}

// A goroutine's record begins with the bounds of its stack, and Go's frame record just below SP.
INLINE enum unwind_result unwind_cgo_call(struct unwind_cursor *cursor) {
    if (!unwind_read(cursor, cursor->sp, &cursor->fp) ||
        !unwind_read(cursor, cursor->fp + 8, &cursor->fp) ||
        !unwind_read(cursor, cursor->sp + 8, &cursor->ip))
        return UNWIND_CUT;
    cursor->fp -= cursor->ip + 8;
    cursor->fp_saved = false;
    return unwind_record(cursor);
}

INLINE bool is_signal_return(__u64 ip) {
    __u64 code;
    return ARCH_SIGNAL_RETURN_CODE && read_user(&code, sizeof code, ip) &&
           code == ARCH_SIGNAL_RETURN_CODE;
}

INLINE enum unwind_result unwind_without_rule(struct unwind_cursor *cursor) {
    if (!cursor->sp_is_guess && is_signal_return(cursor->ip))
        return unwind_signal(cursor);
    __u64 fp = unwind_fp(cursor);
    // Go's record begins just below SP.
    __u64 lowest = cursor->sp - (ARCH_HAS_LINK_REGISTER && !cursor->sp_is_guess ? 8 : 0);
    if (fp - lowest > UNWIND_LARGEST_FRAME || fp % 8)
        return UNWIND_CUT;
    // This was a guess, so a zero here does not prove that the stack ends.
    return unwind_record(cursor) == UNWIND_MORE ? UNWIND_MORE : UNWIND_CUT;
}

// From the CFA to where FP is saved.
INLINE __s64 saved_fp_offset(union unwind_rule rule) {
    bool near_base = ARCH_HAS_LINK_REGISTER && rule.fp2_slot == UNWIND_LINK_NEAR_BASE;
    return (__s64)rule.fp_offset - (near_base ? rule.offset : 0);
}

// Only the innermost function, or one that a signal interrupted, still has its link register.
INLINE enum unwind_result unwind_link(struct unwind_cursor *cursor, union unwind_rule rule,
                                      __u64 cfa) {
    if (rule.fp2_slot != UNWIND_LINK_UNCHANGED) {
        cursor->fp2 = cfa + saved_fp_offset(rule) + ARCH_FP_TO_RETURN_SLOT;
        cursor->fp2_saved = true;
    }
    cursor->ip = without_signature(unwind_fp2(cursor));
    cursor->fp2 = 0;
    cursor->sp = cfa;
    cursor->returning = true;
    cursor->sp_is_guess = false;
    return cursor->ip ? UNWIND_MORE : UNWIND_CUT;
}

INLINE enum unwind_result unwind_step(struct unwind_cursor *cursor, union unwind_rule rule) {
    __u64 cfa = 0;
    if (ARCH_HAS_LINK_REGISTER && rule.base == UNWIND_SP && cursor->sp_is_guess) {
        if (rule.saved_fp != UNWIND_FP_AT_CFA)
            return UNWIND_CUT;
        cfa = unwind_fp(cursor) - saved_fp_offset(rule);
    } else if (rule.base == UNWIND_SP) {
        cfa = cursor->sp + rule.offset;
    } else if (rule.base == UNWIND_FP) {
        cfa = unwind_fp(cursor) + rule.offset;
    } else if (rule.base == UNWIND_FP_SAVED) {
        unwind_read(cursor, unwind_fp(cursor) + rule.offset, &cursor->ip);
        cfa = cursor->ip;
    } else if (rule.base == UNWIND_FP2) {
        cfa = unwind_fp2(cursor) + rule.offset;
    } else if (rule.base == UNWIND_SP_SAVED) {
        unwind_read(cursor, cursor->sp + (rule.offset >> UNWIND_ADDEND_BITS), &cursor->ip);
        cfa = cursor->ip + (rule.offset & ((1 << UNWIND_ADDEND_BITS) - 1));
    } else if (rule.base == UNWIND_PLT) {
        cfa = arch_plt_cfa(cursor->ip, cursor->sp);
    } else if (rule.base == UNWIND_RECORD) {
        return unwind_record(cursor);
    } else if (ARCH_HAS_LINK_REGISTER && rule.base == UNWIND_CGO_CALL) {
        return unwind_cgo_call(cursor);
    } else if (rule.base == UNWIND_SIGNAL) {
        return unwind_signal(cursor);
    } else if (rule.base == UNWIND_OUTERMOST) {
        return UNWIND_COMPLETE;
    } else {
        return unwind_without_rule(cursor);
    }
    // A caller's frame lies above, except where a frame pointer leads back from a second stack.
    if (cfa < cursor->sp + ARCH_CALL_BYTES && rule.base != UNWIND_FP)
        return UNWIND_CUT;

    if (rule.saved_fp == UNWIND_FP_AT_CFA)
        cursor->fp = cfa + saved_fp_offset(rule);
    else if (rule.saved_fp == UNWIND_FP_AT_FP)
        cursor->fp = unwind_fp(cursor) + rule.fp_offset;
    else if (rule.saved_fp == UNWIND_FP_LOST)
        cursor->fp = 0;
    if (rule.saved_fp != UNWIND_FP_UNCHANGED)
        cursor->fp_saved = rule.saved_fp != UNWIND_FP_LOST;
    if (ARCH_HAS_LINK_REGISTER)
        return unwind_link(cursor, rule, cfa);
    if (rule.fp2_slot) {
        cursor->fp2_saved = rule.fp2_slot != UNWIND_FP2_LOST;
        cursor->fp2 = cursor->fp2_saved ? cfa - 8ULL * rule.fp2_slot : 0;
    }
    return unwind_return(cursor, cfa - ARCH_CALL_BYTES);
}

// A step within the call whose return address is at `entry_sp`. That is known, so the call is left
// rightly even where its code has no rules, as musl's has none.
INLINE enum unwind_result unwind_step_within(struct unwind_cursor *cursor, union unwind_rule rule,
                                             __u64 entry_sp) {
    if (rule.base != UNWIND_NO_RULE && cursor->sp < entry_sp &&
        unwind_step(cursor, rule) == UNWIND_MORE && cursor->sp <= entry_sp + ARCH_CALL_BYTES)
        return UNWIND_MORE;
    return unwind_return(cursor, entry_sp);
}

#endif
