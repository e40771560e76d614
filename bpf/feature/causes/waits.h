// Follows the targets' threads off the CPU and back. The scheduler's tracepoints fire for the whole
// machine, so each first looks for a thread's state, which no other process has.
#ifndef EBPROF_BPF_FEATURE_CAUSES_WAITS_H
#define EBPROF_BPF_FEATURE_CAUSES_WAITS_H

#include "bpf/feature/causes/places.h"

enum { TASK_RUNNING, TASK_UNINTERRUPTIBLE = 2, TASK_STOPPED = 4, TASK_TRACED = 8 };

enum {
    // The kernel's stack costs several times as much to walk as the thread's own. A thread that
    // waits again so soon, in the same system call from the same stack, is taken to have the same.
    KERNEL_STACK_LIFE_NS = 10000000,
    // The least parts of a slow call for which a wait is kept, and its waker too.
    KEPT_WAIT_PARTS = 64,
    WAKER_PARTS = 8,
};

INLINE struct thread *watched_thread(struct task_struct *task) {
    // Most tasks have no storage at all, which takes no call to find out.
    struct thread *thread = task->bpf_storage ? bpf_task_storage_get(&threads, task, 0, 0) : 0;
    return thread && thread->is_target ? thread : 0;
}

// Makes the state of a thread that is not the current one. It renews that when it next runs.
INLINE struct thread *watch_thread(struct task_struct *task, __u32 pid) {
    struct thread *thread = bpf_task_storage_get(&threads, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!thread) {
        count_loss(LOSS_THREAD_STATE);
    } else if (!thread->pid) {
        thread->pid = pid;
        thread->version = control.version - 1;
        thread->is_target = true;
    }
    return thread;
}

INLINE void watch_child(struct task_struct *parent, struct task_struct *child) {
    if (watched_thread(parent) &&
        (child->tgid == parent->tgid || settings.follow || settings.match))
        watch_thread(child, visible_id((__u64)BPF_CORE_READ(child, group_leader)));
}

// By the system call and the task's state, since the names of the kernel's functions change.
INLINE enum cause cause_of_wait(struct task_struct *task, __u32 state) {
    if (state == TASK_RUNNING)
        return CAUSE_CPU_QUEUE;
    if (state & (TASK_STOPPED | TASK_TRACED))
        return CAUSE_OTHER;
    if (BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait))
        return CAUSE_DISK;
    switch (system_call_kind(user_registers(task))) {
    case CALL_LOCKS:
        return CAUSE_LOCK;
    case CALL_SLEEPS:
        return CAUSE_SLEEP;
    case CALL_COMMUNICATES:
        return CAUSE_IO;
    case CALL_USES_FILE:
        return state & TASK_UNINTERRUPTIBLE ? CAUSE_DISK : CAUSE_IO;
    default:
        return CAUSE_OTHER;
    }
}

// A stop for ebprof's own launcher is taken out of the times.
INLINE bool waits_for_launcher(__u32 state) {
    return (state & TASK_TRACED) && control.tracing;
}

INLINE __u64 kernel_stack_of_wait(void *context, struct place_scratch *scratch,
                                  struct timeline *timeline, __u32 state) {
    const struct wait *wait = &timeline->wait;
    // Where the kernel preempted a thread says nothing of why.
    if (state == TASK_RUNNING)
        return 0;
    // A page fault or a wait for a disk may come at many places in the kernel.
    if (state & TASK_UNINTERRUPTIBLE)
        return current_kernel_stack(context, scratch);
    __u64 site = unwind_mix(wait->stacks.user, wait->cause);
    struct recent_kernel_stack *recent = &timeline->recent[site % RECENT_KERNEL_STACKS];
    if (recent->site != site || wait->start - recent->taken_at > KERNEL_STACK_LIFE_NS)
        *recent =
            (struct recent_kernel_stack){site, current_kernel_stack(context, scratch), wait->start};
    return recent->id;
}

// For the current thread, as it leaves the CPU.
INLINE void begin_wait(void *context, struct task_struct *task, __u32 state, __u64 now) {
    struct thread *thread = task->mm && !waits_for_launcher(state) ? current_thread(task) : 0;
    struct place_scratch *scratch = own_scratch();
    if (!thread || !scratch)
        return;
    struct timeline *timeline = &thread->timeline;
    struct wait *wait = &timeline->wait;
    timeline->woken_at = timeline->sampled_until = 0;
    wait->start = now;
    wait->cause = cause_of_wait(task, state);
    wait->waker.is_known = false;
    wait->stacks = (struct stack_ids){};
    if (!is_sampled_now(thread, task, &timeline->row))
        return;
    wait->stacks.user = user_stack_of(&scratch->walk, task, thread->pid);
    wait->stacks.kernel = kernel_stack_of_wait(context, scratch, timeline, state);
    barrier_release();
    timeline->sampled_until = now;
}

// Whether a wait is a large enough part of the calls that are kept as slow.
INLINE bool may_explain_slow_call(__u32 index, __u64 ns, __u32 parts) {
    const struct row *row = settings.slow_ns && index != NO_ROW ? row_at(index) : 0;
    return row && ns * parts >= settings.slow_ns &&
           (ns * parts >= row->slow_floor_ns || (control.listening & LISTEN_SLOW));
}

// The current thread is the waker, unless this is an interrupt. Its kernel stack tells that.
INLINE void note_waking(void *context, struct timeline *timeline) {
    struct task_struct *task = bpf_get_current_task_btf();
    struct wait *wait = &timeline->wait;
    if (!wait->start || timeline->woken_at)
        return;
    __u64 now = timeline->woken_at = bpf_ktime_get_ns();
    struct place_scratch *scratch = own_scratch();
    if (!scratch || !task->pid || wait->cause == CAUSE_CPU_QUEUE ||
        !may_explain_slow_call(timeline->row, time_less(now, wait->start), WAKER_PARTS))
        return;
    struct waker *waker = &wait->waker;
    waker->pid = current_pid();
    waker->tid = visible_id(bpf_get_current_task());
    bpf_get_current_comm(waker->comm, sizeof waker->comm);
    waker->stacks.kernel = current_kernel_stack(context, scratch);
    waker->stacks.user =
        task->mm && waker->pid ? user_stack_of(&scratch->walk, task, waker->pid) : 0;
    waker->is_known = true;
}

// A kept wait's share of the time since it began: the most that it can be of any call under way.
INLINE __u64 share_of_age(const struct wait *wait, __u64 now) {
    return (wait->ns << 16) / (now - wait->start + 1);
}

struct lightest_wait {
    struct timeline *timeline;
    __u64 now;
};

static long lightest_step(__u32 index, struct lightest_wait *search) {
    struct timeline *timeline = search->timeline;
    if (share_of_age(&timeline->kept[index % KEPT_WAITS], search->now) <
        share_of_age(&timeline->kept[timeline->lightest % KEPT_WAITS], search->now))
        timeline->lightest = index;
    return GO_ON;
}

// The kept wait that matters least.
INLINE struct wait *make_room_for_wait(struct timeline *timeline, __u64 now) {
    struct lightest_wait search = {timeline, now};
    repeat(KEPT_WAITS, lightest_step, &search);
    return &timeline->kept[timeline->lightest % KEPT_WAITS];
}

// Keeps a part of the thread's wait.
SHARED int keep_wait(struct thread *thread, __u32 cause, __u64 start, __u64 end) {
    if (!thread || !may_explain_slow_call(thread->timeline.row, end - start, KEPT_WAIT_PARTS))
        return 0;
    struct timeline *timeline = &thread->timeline;
    struct wait *kept = make_room_for_wait(timeline, end);
    *kept = timeline->wait;
    kept->start = start;
    kept->ns = end - start;
    kept->cause = cause;
    kept->clock = clock_id(thread);
    kept->waker.is_known &= cause != CAUSE_CPU_QUEUE;
    return 0;
}

// For a thread that is about to run. If no waking was seen, that came before it had left the CPU.
SHARED int end_wait(struct thread *thread, __u64 now) {
    if (!thread || !thread->timeline.wait.start)
        return 0;
    struct timeline *timeline = &thread->timeline;
    struct wait *wait = &timeline->wait;
    __u64 start = wait->start < now ? wait->start : now, ready = timeline->woken_at;
    ready = ready < start ? start : ready > now ? now : ready;
    timeline->clock.waited[wait->cause % CAUSES] += ready - start;
    timeline->clock.waited[CAUSE_CPU_QUEUE] += now - ready;
    __u64 sampled_until = __sync_lock_test_and_set(&timeline->sampled_until, 0);
    if (sampled_until)
        count_wait(&wait->stacks, timeline->row, wait->cause, sampled_until, ready, now);
    if (settings.slow_ns && timeline->row != NO_ROW) {
        keep_wait(thread, wait->cause, start, ready);
        keep_wait(thread, CAUSE_CPU_QUEUE, ready, now);
    }
    wait->start = 0;
    return 0;
}

INLINE void pass_context_switch(void *context, struct task_struct *leaving, __u32 state,
                                struct task_struct *coming) {
    bool leaves = watched_thread(leaving);
    struct thread *next = watched_thread(coming);
    if (!leaves && !next)
        return;
    __u64 now = bpf_ktime_get_ns();
    if (leaves)
        begin_wait(context, leaving, state, now);
    if (next)
        end_wait(next, now);
}

#endif
