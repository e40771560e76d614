// Reads an arm64 thread's registers, and what its calling conventions put on the stack.
#ifndef EBPROF_BPF_ARCH_ARM64_REGISTERS_H
#define EBPROF_BPF_ARCH_ARM64_REGISTERS_H

#include "bpf/arch/arm64/abi.h"
#include "bpf/helpers/kernel.h"

// Up to `pstate` the layout is part of the kernel's interface, and the rest has never moved.
struct pt_regs {
    __u64 regs[31], sp, pc, pstate;
    __u64 orig_x0;
    __s32 syscallno;
};

struct task_struct___arm64 {
    struct thread_struct {
        struct {
            unsigned long tp_value;
        } __attribute__((preserve_access_index)) uw;
    } __attribute__((preserve_access_index)) thread;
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

#define regs_ip(context) ((context)->pc)
#define regs_sp(context) REGISTER((context)->sp)
#define regs_fp(context) REGISTER((context)->regs[29])
#define regs_link(context) without_signature(REGISTER((context)->regs[30]))
#define regs_fp2(context) regs_link(context)
#define regs_flags(context) REGISTER((context)->pstate)
#define regs_goroutine(context) ((context)->regs[28])

#define saved_fp2(saved) 0

INLINE __u32 regs_take_branch(const struct pt_regs *regs, __u32 condition) {
    __u64 value = regs_flags(regs);
    if ((condition & CONDITION_TEST) != CONDITION_FLAGS)
        bpf_probe_read_kernel(&value, sizeof value, &regs->regs[condition & CONDITION_OPERAND]);
    return branch_is_taken(condition, value);
}

// C and Go both count their arguments and results from x0.
INLINE void save_registers(struct registers *saved, const struct pt_regs *regs, int go) {
    (void)go;
#pragma unroll
    for (int i = 0; i < GO_REGISTER_ARGUMENTS; i++)
        LOAD(saved->arguments[i], regs->regs[i]);
    LOAD(saved->results[0], regs->regs[0]), LOAD(saved->results[1], regs->regs[1]);
    LOAD(saved->ip, regs->pc), LOAD(saved->sp, regs->sp), LOAD(saved->fp, regs->regs[29]);
}

// The kernel simulates `ret`, so no program performs one.
#define probes_plain_return(uprobe) false
#define return_destination(ip, sp, flags) ((void)(sp), (void)(flags), 0)
#define perform_return(regs, destination) ((void)0)

// As it was when the thread last left a CPU, or began.
INLINE __u64 thread_pointer_of(const struct task_struct *task) {
    return ((const struct task_struct___arm64 *)task)->thread.uw.tp_value;
}

INLINE __u64 thread_pointer(void) {
    return thread_pointer_of(bpf_get_current_task_btf());
}

// Only with cgo. The program's own variables follow a header of two words.
INLINE __u64 goroutine_in_tls(void) {
    return user_word(thread_pointer() + 16);
}

// The C libraries put a thread's control block just above its stack.
#define thread_stack_top() thread_pointer()

INLINE bool jump_is_direct(const struct jump_operand *jump) {
    return jump->base == SAVED_IP;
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
    return without_signature(saved_word(saved, jump->base) + jump->displacement);
}

#endif
