// Reads an x86-64 thread's registers, and what its calling conventions put on the stack.
#ifndef EBPROF_BPF_ARCH_X86_64_REGISTERS_H
#define EBPROF_BPF_ARCH_X86_64_REGISTERS_H

#include "bpf/arch/x86_64/abi.h"
#include "bpf/helpers/kernel.h"

// The layout is part of the kernel's interface.
struct pt_regs {
    __u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
    __u64 orig_ax, ip, cs, flags, sp, ss;
};

struct task_struct___x86_64 {
    struct thread_struct {
        unsigned long fsbase;
        unsigned long features; // Only where threads can have CET shadow stacks.
    } __attribute__((preserve_access_index)) thread;
} __attribute__((preserve_access_index));

struct uprobe___x86_64 {
    struct arch_uprobe {
        __u8 insn[16];
    } __attribute__((preserve_access_index)) arch;
} __attribute__((preserve_access_index));

// The registers that a hit needs, in the terms of the function's calling convention.
struct registers {
    __u64 arguments[GO_REGISTER_ARGUMENTS];
    __u64 results[2];
    __u64 ip, sp, fp;
};

// The verifier wants each access to the context at a constant offset.
#define REGISTER(source) (*(const volatile __u64 *)&(source))
#define LOAD(destination, source) (destination) = REGISTER(source)

#define regs_ip(regs) ((regs)->ip)
#define regs_sp(regs) REGISTER((regs)->sp)
#define regs_fp(regs) REGISTER((regs)->bp)
#define regs_fp2(regs) REGISTER((regs)->bx)
#define regs_link(regs) 0
#define regs_flags(regs) REGISTER((regs)->flags)
#define regs_goroutine(regs) ((regs)->r14) // In compiled Go. Assembly may use it otherwise.
#define regs_take_branch(regs, condition) branch_is_taken(condition, (regs)->flags)

#define saved_fp2(saved) ((saved)->results[1]) // Go's second result is in the same register.

INLINE void save_registers(struct registers *saved, const struct pt_regs *regs, int go) {
    __u64 *arguments = saved->arguments;
    if (go) {
        LOAD(arguments[0], regs->ax), LOAD(arguments[1], regs->bx), LOAD(arguments[2], regs->cx);
        LOAD(arguments[3], regs->di), LOAD(arguments[4], regs->si), LOAD(arguments[5], regs->r8);
        LOAD(arguments[6], regs->r9), LOAD(arguments[7], regs->r10), LOAD(arguments[8], regs->r11);
    } else {
        LOAD(arguments[0], regs->di), LOAD(arguments[1], regs->si), LOAD(arguments[2], regs->dx);
        LOAD(arguments[3], regs->cx), LOAD(arguments[4], regs->r8), LOAD(arguments[5], regs->r9);
        barrier();
    }
    LOAD(saved->results[0], regs->ax), LOAD(saved->results[1], regs->bx);
    LOAD(saved->ip, regs->ip), LOAD(saved->sp, regs->sp), LOAD(saved->fp, regs->bp);
}

// By the kernel's own copy of the instruction.
INLINE bool probes_plain_return(const struct uprobe *uprobe) {
    enum { RET = 0xc3 };
    const struct uprobe___x86_64 *own = (const void *)uprobe;
    return bpf_core_field_exists(own->arch.insn) && BPF_CORE_READ(own, arch.insn[0]) == RET;
}

// Where a `ret` at `ip` goes; 0 if it must be left to the processor, since it would also fault, pop
// a CET shadow stack or trap to a debugger. The kernel steps anyway if IP stays as it is.
INLINE __u64 return_destination(__u64 ip, __u64 sp, __u64 flags) {
    enum { TRAP_FLAG = 1 << 8, CET_SHADOW_STACK = 1 << 0, USER_ADDRESS_BITS = 47 };
    const struct task_struct___x86_64 *task = (const void *)bpf_get_current_task_btf();
    if ((flags & TRAP_FLAG) || (bpf_core_field_exists(task->thread.features) &&
                                (task->thread.features & CET_SHADOW_STACK)))
        return 0;
    __u64 destination = user_word(sp);
    return destination == ip || destination >> USER_ADDRESS_BITS ? 0 : destination;
}

INLINE void perform_return(struct pt_regs *regs, __u64 destination) {
    *(volatile __u64 *)&regs->sp = regs_sp(regs) + ARCH_CALL_BYTES;
    *(volatile __u64 *)&regs->ip = destination;
}

INLINE __u64 thread_pointer_of(const struct task_struct *task) {
    return ((const struct task_struct___x86_64 *)task)->thread.fsbase;
}

INLINE __u64 thread_pointer(void) {
    return thread_pointer_of(bpf_get_current_task_btf());
}

INLINE __u64 goroutine_in_tls(void) {
    return user_word(thread_pointer() - 8);
}

// The C libraries put a thread's control block just above its stack.
#define thread_stack_top() thread_pointer()

INLINE bool jump_is_direct(const struct jump_operand *jump) {
    return jump->base == SAVED_IP && !jump->in_memory;
}

// A copy of struct pt_regs that may be indexed.
struct saved_registers {
    __u64 words[SAVED_REGISTERS];
};

INLINE __u64 saved_word(const struct saved_registers *saved, __u32 number) {
    __u64 index = number - 1;
    barrier_var(index);
    return index < SAVED_REGISTERS ? saved->words[index] : 0;
}

INLINE __u64 jump_destination(const struct jump_operand *jump,
                              const struct saved_registers *saved) {
    __u64 value = saved_word(saved, jump->base) + saved_word(saved, jump->index) * jump->scale +
                  jump->displacement;
    return jump->in_memory ? user_word(value) : value;
}

#endif
