// What the BPF programs know of x86-64: flags, calling conventions, and where stacks lie.
#ifndef EBPROF_BPF_X86_64_H
#define EBPROF_BPF_X86_64_H

#include "bpf/branch.h"
#include "bpf/thread.h"

#define USUAL_STACK_SIZE (8ULL << 20)
// Keeps a goroutine's positions positive, and apart from addresses.
#define GOROUTINE_TOP (1ULL << 62)

// The verifier wants each access to the context at a constant offset.
#define LOAD(destination, source) (destination) = *(const volatile __u64 *)&(source)

INLINE void save_registers(struct registers *saved, const struct pt_regs *regs, int go) {
    __u64 *arguments = saved->arguments;
    if (go) {
        LOAD(arguments[0], regs->ax), LOAD(arguments[1], regs->bx), LOAD(arguments[2], regs->cx);
        LOAD(arguments[3], regs->di), LOAD(arguments[4], regs->si), LOAD(arguments[5], regs->r8);
        LOAD(arguments[6], regs->r9), LOAD(arguments[7], regs->r10), LOAD(arguments[8], regs->r11);
    } else {
        LOAD(arguments[0], regs->di), LOAD(arguments[1], regs->si), LOAD(arguments[2], regs->dx);
        LOAD(arguments[3], regs->cx), LOAD(arguments[4], regs->r8), LOAD(arguments[5], regs->r9);
        __asm__ volatile("" ::: "memory");
    }
    LOAD(saved->results[0], regs->ax), LOAD(saved->results[1], regs->bx);
    LOAD(saved->ip, regs->ip), LOAD(saved->sp, regs->sp), LOAD(saved->bp, regs->bp);
}

// At a function's entry, with the cursor there.
INLINE __u64 read_argument(const struct thread *thread, __u32 index, int go) {
    __u32 in_registers = go ? GO_REGISTER_ARGUMENTS : REGISTER_ARGUMENTS;
    __u64 bounded = index;
    __asm__ volatile("" : "+r"(bounded));
    if (bounded < GO_REGISTER_ARGUMENTS && index < in_registers)
        return thread->registers.arguments[bounded];
    return stack_word(thread->cursor.position + thread->cursor.origin +
                      8ULL * (index - in_registers + 1));
}

INLINE __u64 saved_word(const struct thread *thread, __u32 number) {
    __u64 index = number - 1;
    __asm__ volatile("" : "+r"(index));
    return index < SAVED_REGISTERS ? thread->saved_words[index] : 0;
}

// Leaves in the thread where the site's jump goes; the registers must be in its `saved_words`.
SHARED int find_jump_target(struct thread *thread, const struct probe *probe) {
    if (!thread || !probe)
        return 0;
    const struct jump_operand *jump = &probe->jump;
    __u64 value = saved_word(thread, jump->base) + saved_word(thread, jump->index) * jump->scale +
                  jump->displacement;
    thread->jump_target = jump->in_memory ? stack_word(value) : value;
    return 0;
}

// A goroutine's record begins with the bounds of its stack.
INLINE int try_goroutine(struct thread *thread, __u64 goroutine, __u64 sp) {
    __u64 bounds[2];
    if (bpf_probe_read_user(bounds, sizeof bounds, (const void *)goroutine) || sp < bounds[0] ||
        sp >= bounds[1])
        return 0;
    struct cursor *cursor = &thread->cursor;
    cursor->kind = STACK_GOROUTINE;
    cursor->stack = mix(thread->address_space, goroutine);
    cursor->origin = bounds[1] - GOROUTINE_TOP;
    cursor->position = sp - cursor->origin;
    return 1;
}

// Compiled Go keeps the goroutine in R14. Assembly may not, but it is in thread-local storage too.
SHARED int place_on_goroutine(struct thread *thread, __u64 r14, __u64 sp) {
    if (!thread)
        return 0;
    return try_goroutine(thread, r14, sp) ||
           try_goroutine(thread, stack_word(bpf_get_current_task_btf()->thread.fsbase - 8), sp);
}

// The C libraries put a thread's control block just above its stack.
INLINE int on_own_stack(const struct task_struct *task, __u64 sp) {
    __u64 top = task->pid == task->tgid ? task->mm->start_stack : task->thread.fsbase;
    return top - sp < USUAL_STACK_SIZE;
}

// Moves the cursor to the call whose entry had this SP.
INLINE void place_cursor(struct thread *thread, const struct pt_regs *regs, __u32 probe_flags,
                         __u64 sp) {
    if ((probe_flags & PROBE_GO) && place_on_goroutine(thread, regs->r14, sp))
        return;
    struct cursor *cursor = &thread->cursor;
    cursor->kind = STACK_THREAD;
    if (thread->process_flags & PROCESS_SWITCHES_STACKS)
        cursor->kind = on_own_stack(bpf_get_current_task_btf(), sp) ? STACK_SWITCHING : STACK_FIBER;
    cursor->stack = thread->address_space;
    cursor->origin = 0;
    cursor->position = sp;
}

#endif
