// The shapes of calls, jumps and frames on arm64. Plain C, which user space shares.
#ifndef EBPROF_BPF_ARCH_ARM64_ABI_H
#define EBPROF_BPF_ARCH_ARM64_ABI_H

#include "bpf/helpers/compiler.h"

typedef __u32 breakpoint_code;
#define ARCH_BREAKPOINT 0xd42000a0U // brk #5

enum {
    ARCH_HAS_LINK_REGISTER = true,
    REGISTER_ARGUMENTS = 8,
    GO_REGISTER_ARGUMENTS = 16,
    // Offsets from SP in a signal frame, where a siginfo and then a struct ucontext lie.
    ARCH_SIGNAL_FP = 544,
    ARCH_SIGNAL_FP2 = 552,
    ARCH_SIGNAL_SP = 560,
    ARCH_SIGNAL_IP = 568,
    ARCH_FP_TO_RETURN_SLOT = 8,
    ARCH_CALL_BYTES = 0,
    ARCH_GO_FAULT_BYTES = 16,
};

// BPF has no barrier instruction, but an atomic exchange orders all that is around it.
#define barrier_full()                      \
    do {                                    \
        volatile __u64 word = 0;            \
        __asm__ volatile("" ::: "memory");  \
        __sync_lock_test_and_set(&word, 0); \
        __asm__ volatile("" ::: "memory");  \
    } while (0)
#define barrier_acquire() barrier_full()
#define barrier_release() barrier_full()
#define barrier_after_update() barrier_full()

// Pointer authentication signs a return address in the bits that no address uses.
#define without_signature(address) ((address)&address_mask)

// x0 to x30, SP, PC and the flags.
enum { SAVED_REGISTERS = 34, SAVED_IP = 33 };

// Where a tail jump goes. The register is a word of struct pt_regs, counted from 1.
struct jump_operand {
    __s32 displacement;
    __u32 base;
};

// A branch's condition is a test, with its operand in the bits below.
enum {
    CONDITION_OPERAND = 31,  // A register, or the condition code of a test of the flags.
    CONDITION_BIT_SHIFT = 5, // To the number of the bit that is tested.
    CONDITION_FLAGS = 0 << 11,
    CONDITION_ZERO_32 = 1 << 11,
    CONDITION_ZERO_64 = 2 << 11,
    CONDITION_ZERO_BIT = 3 << 11,
    CONDITION_TEST = 3 << 11,
    CONDITION_NEGATED = 1 << 13,
};

// The code is a test, and a bit that negates it; but the last two both mean "always".
INLINE __u32 flags_satisfy(__u32 code, __u64 flags) {
    __u32 negative = flags >> 31 & 1, zero = flags >> 30 & 1, carry = flags >> 29 & 1;
    __u32 overflow = flags >> 28 & 1, at_least = negative ^ overflow ^ 1;
    __u32 tests = zero | carry << 1 | negative << 2 | overflow << 3 | (carry & ~zero) << 4 |
                  at_least << 5 | (at_least & ~zero) << 6;
    return code >= 14 || ((tests >> (code >> 1 & 7) ^ code) & 1);
}

// `value` is that of the flags, or of the condition's register.
INLINE __u32 branch_is_taken(__u32 condition, __u64 value) {
    __u32 test = condition & CONDITION_TEST;
    if (test == CONDITION_FLAGS)
        return flags_satisfy(condition & CONDITION_OPERAND, value);
    if (test == CONDITION_ZERO_32)
        value = (__u32)value;
    else if (test == CONDITION_ZERO_BIT)
        value = value >> (condition >> CONDITION_BIT_SHIFT & 63) & 1;
    return (value == 0) != ((condition & CONDITION_NEGATED) != 0);
}

// A PLT entry leaves SP alone.
INLINE __u64 arch_plt_cfa(__u64 ip, __u64 sp) {
    (void)ip;
    return sp;
}

// Handlers return to the vDSO, which has no rules: mov x8, #139 (rt_sigreturn); svc #0.
#define ARCH_SIGNAL_RETURN_CODE 0xd4000001d2801168ULL

#endif
