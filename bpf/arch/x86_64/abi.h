// The shapes of calls, jumps and frames on x86-64. Plain C, which user space shares.
#ifndef EBPROF_BPF_ARCH_X86_64_ABI_H
#define EBPROF_BPF_ARCH_X86_64_ABI_H

#include "bpf/helpers/compiler.h"

typedef __u8 breakpoint_code;
#define ARCH_BREAKPOINT 0xcc

enum {
    ARCH_HAS_LINK_REGISTER = false, // A call leaves its return address there, and not at SP.
    REGISTER_ARGUMENTS = 6,
    GO_REGISTER_ARGUMENTS = 9,
    // Offsets from SP in a signal frame, where the kernel's struct ucontext lies.
    ARCH_SIGNAL_FP = 120,
    ARCH_SIGNAL_FP2 = 128,
    ARCH_SIGNAL_SP = 160,
    ARCH_SIGNAL_IP = 168,
    ARCH_FP_TO_RETURN_SLOT = 8, // From where a frame pointer points to the return address.
    ARCH_CALL_BYTES = 8,     // What a call pushes, so from SP at an entry to SP after the return.
    ARCH_GO_FAULT_BYTES = 0, // How much more than a call Go pushes when it makes a fault a panic.
};

// x86-64 keeps loads in order, and stores, so only the compiler must be held back.
#define barrier_acquire() __asm__ volatile("" ::: "memory")
#define barrier_release() __asm__ volatile("" ::: "memory")
// Keeps later loads after an update of a hash map. Here the map's own lock has done that.
#define barrier_after_update() __asm__ volatile("" ::: "memory")

#define without_signature(address) (address)

enum { SAVED_REGISTERS = 21, SAVED_IP = 17 };

// Where a tail jump goes. Registers are words of struct pt_regs, counted from 1.
struct jump_operand {
    __s32 displacement;
    __u8 base, index, scale;
    __u8 in_memory;
};

_Static_assert(sizeof(struct jump_operand) == sizeof(__s32) + 4, "it is hashed, so has no padding");

// `condition` is the low four bits of the opcode: a test, and a bit that negates it.
INLINE __u32 branch_is_taken(__u32 condition, __u64 flags) {
    __u32 carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1;
    __u32 sign = flags >> 7 & 1, overflow = flags >> 11 & 1, less = sign ^ overflow;
    __u32 tests = overflow | carry << 1 | zero << 2 | (carry | zero) << 3 | sign << 4 |
                  parity << 5 | less << 6 | (less | zero) << 7;
    return (tests >> (condition >> 1 & 7) ^ condition) & 1;
}

// The caller's SP in a PLT entry, which pushes a word before its last instruction.
INLINE __u64 arch_plt_cfa(__u64 ip, __u64 sp) {
    return sp + (ip % 16 >= 11 ? 16 : 8);
}

// The first eight bytes of the code that signal handlers return to, if that has no rule.
#define ARCH_SIGNAL_RETURN_CODE 0

#endif
