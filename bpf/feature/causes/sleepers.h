// Visits every thread on demand: to find the targets' threads, and to count the waits that are
// under way. A thread that was waiting before it was watched has its stack walked in a copy.
#ifndef EBPROF_BPF_FEATURE_CAUSES_SLEEPERS_H
#define EBPROF_BPF_FEATURE_CAUSES_SLEEPERS_H

#include "bpf/feature/causes/waits.h"

enum { COPIED_PAGES = 32, PAGE_BYTES = SMALLEST_PAGE };

// The visit may sleep, so it cannot use a CPU's scratch space. Only one runs at a time.
struct visit_scratch {
    struct place_scratch place;
    __u8 stack[COPIED_PAGES][PAGE_BYTES];
};
ARRAY_MAP(visit_scratches, struct visit_scratch, 1, 0);

// The member's size differs between kernels.
INLINE bool is_on_cpu(const struct task_struct *task) {
    return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

INLINE struct stack_ids stacks_of_sleeper(struct visit_scratch *scratch, struct task_struct *task,
                                          __u32 pid) {
    struct stack_copy *copy = &scratch->place.walk.cursor.copy;
    copy->start = regs_sp(user_registers(task)) & ~(PAGE_BYTES - 1ULL);
    copy->address = (__u64)scratch->stack;
    copy->size = 0;
    for (int page = 0; page < COPIED_PAGES; page++) {
        if (bpf_copy_from_user_task(scratch->stack[page], PAGE_BYTES,
                                    (const void *)(copy->start + copy->size), task, 0))
            break;
        copy->size += PAGE_BYTES;
    }
    struct kernel_stack *kernel = &scratch->place.kernel;
    struct stack_ids stacks = {};
    if (bpf_get_task_stack(task, kernel, sizeof *kernel, 0) > 0)
        stacks.kernel = keep_kernel_stack(kernel);
    if (!copy->size)
        return stacks;
    struct stack_walk *walk = &scratch->place.walk;
    walk->pid = pid;
    walk->futex = awaited_futex(user_registers(task));
    list_python_frames(walk, task, false);
    stacks.user = user_stack_of(walk, task, pid);
    return stacks;
}

// Begins to sample a wait whose start was not seen, or came during a pause.
INLINE void adopt_wait(struct thread *thread, struct task_struct *task) {
    struct timeline *timeline = &thread->timeline;
    struct visit_scratch *scratch = bpf_map_lookup_elem(&visit_scratches, ON_STACK(0U));
    const struct unwind_process *process =
        bpf_map_lookup_elem(&unwind_spaces, ON_STACK(thread->pid));
    __u64 switches = task->nvcsw + task->nivcsw;
    __u32 state = task->__state;
    if (!scratch || !process || !process->space || waits_for_launcher(state))
        return;
    __u32 row =
        innermost_row(thread, regs_sp(user_registers(task)), false, false, PYTHON_FRAME_UNKNOWN);
    if (row == NO_ROW && !cause_control.whole_threads)
        return;
    struct stack_ids stacks = stacks_of_sleeper(scratch, task, thread->pid);
    __u32 cause = cause_of_wait(task, state);
    __u64 now = bpf_ktime_get_ns();
    if (is_on_cpu(task) || task->__state != state || task->nvcsw + task->nivcsw != switches)
        return;
    if (!timeline->wait.start) {
        timeline->woken_at = 0;
        timeline->wait.cause = cause;
        timeline->wait.start = now;
    }
    timeline->row = row;
    timeline->wait.stacks = stacks;
    barrier_release();
    timeline->sampled_until = now;
}

// Whoever changes `sampled_until` counts the time since, so none is counted twice.
INLINE void count_wait_so_far(struct timeline *timeline, const struct task_struct *task) {
    __u64 from = timeline->sampled_until, now = bpf_ktime_get_ns();
    barrier_acquire();
    struct stack_ids stacks = timeline->wait.stacks;
    __u32 row = timeline->row, cause = timeline->wait.cause;
    bool is_ready = task->__state == TASK_RUNNING;
    barrier_acquire();
    __u64 ready = timeline->woken_at ?: is_ready ? from : now;
    if (from && __sync_val_compare_and_swap(&timeline->sampled_until, from, now) == from)
        count_wait(&stacks, row, cause, from, ready < now ? ready : now, now);
}

INLINE void visit_thread(struct task_struct *task) {
    __u32 pid = task->mm ? visible_id((__u64)BPF_CORE_READ(task, group_leader)) : 0;
    if (!pid || !bpf_map_lookup_elem(&processes, &pid))
        return;
    struct thread *thread = watch_thread(task, pid);
    if (!thread || !thread->is_target || !cause_control.sampling_since || is_on_cpu(task))
        return;
    if (thread->timeline.sampled_until)
        count_wait_so_far(&thread->timeline, task);
    else
        adopt_wait(thread, task);
}

#endif
