// What is kept for each thread of a target, and where on its stacks a hit is.
#ifndef EBPROF_BPF_CALLS_THREAD_H
#define EBPROF_BPF_CALLS_THREAD_H

#include "bpf/calls/open_calls.h"
#include "bpf/calls/shape.h"
#include "bpf/calls/timeline.h"
#include "bpf/unwind/stacks.h"

#define USUAL_STACK_SIZE (8ULL << 20)
// Keeps a goroutine's positions positive, and apart from addresses.
#define GOROUTINE_TOP (1ULL << 62)

enum { RECENT_CATEGORIES = 32 };
struct recent_category {
    __u64 key;
    __u32 epoch_row, id;
};

// What a source was last found to hold.
struct fetched {
    __u64 number; // Or the hash of a string.
    __u64 slots[FETCH_SLOTS];
    __u64 kept;                // From the entry of the call that ends.
    __u32 set, entry_identity; // Of the entry that is being handled.
    __u64 usual_ns;            // To read numbers.
    struct recent_category recent[RECENT_CATEGORIES];
    struct shaper shaper;
};

enum { PYTHON_CODE_WORDS = 32 };

// Of a hit in the interpreter.
struct python_thread {
    __u64 frame;
    __u64 entered, code, monitoring; // The frame of the last hit, if that was an entry.
    __u64 resumed;                   // The key of the call that this hit resumes, or 0.
    __u16 spans_begun;               // By this hit.
    bool has_calls;                  // Some call of the thread has been timed.
    __u64 address_space;             // That `process` is a copy for.
    struct python_process process;
    __u64 code_words[PYTHON_CODE_WORDS];
};

// Probes can be preempted, so all scratch space is here and none is per CPU.
struct thread {
    struct cursor cursor;
    struct timing timing;
    __u64 is_disturbed; // The call that `timing` is of.
    __u64 exec_id;

    __u64 goroutine;              // The address of the record of the last that the cursor was on.
    __u64 work_ns;                // Spent in this hit on what the calibration does not cover.
    __u64 cost_ns;                // Of all its hits, for spans.
    __u64 stopped_at, stopped_in; // When it last waited for the launcher, and the key of the call.
    __u32 version;
    __u32 pid;
    __u32 process_flags;
    __u32 is_target;
    __u32 paying_row; // For this hit.
    __u32 dice;       // Thrown at each hit.
    __u32 is_stepped; // This hit is single-stepped, and is no entry.
    __u32 in_skipped_loop;
    __u32 is_at_point; // The cursor is within a function, and not at its entry.

    struct registers registers; // Filled only when a setting needs them.
    struct saved_registers saved;
    __u64 jump_target;
    __u64 returns_to; // With PROBE_PERFORMS_RETURN; 0 if the `ret` is left to the kernel.
    struct stack_walk walk;
    __u64 scratch[5]; // For any feature, within one hit.
    struct timeline timeline;
    struct fetched fetched;
    struct category category;
    struct frame instant_call; // Only carries the category and value of one.
    struct python_thread python;
};

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct thread);
} threads SEC(".maps");

// Makes or renews the current thread's state. Returns whether the thread is a target.
// Linux 6.1 hides all state from an interrupt that falls within a program's own lookup. No hit is
// lost by that, and a sample there would be left out as the probes' cost.
SHARED int renew_thread(int is_interrupt) {
    struct task_struct *task = bpf_get_current_task_btf();
    __u32 version = control.version, pid = current_pid(), tid = visible_id(bpf_get_current_task());
    barrier_acquire();
    struct process_record *record = current_record(pid);
    int is_target = record || (tid && tid == control.calibrating_tid);
    struct thread *thread = bpf_task_storage_get(&threads, task, 0, 0);
    if (!thread && is_target)
        thread = bpf_task_storage_get(&threads, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!thread) {
        if (is_target && !is_interrupt)
            count_loss(LOSS_THREAD_STATE);
        return 0;
    }
    __u64 address_space = mix(mix(pid, task->group_leader->start_time), task->self_exec_id);
    if (thread->cursor.address_space != address_space)
        thread->cursor.thread_top = 0;
    thread->cursor.address_space = address_space;
    thread->exec_id = task->self_exec_id;
    // A stale version makes the next hit call this again, which retries the announcement.
    thread->version = version - (record && (record->flags & PROCESS_UNANNOUNCED));
    thread->is_target = is_target;
    thread->pid = thread->walk.pid = pid;
    thread->cursor.tid = tid;

    thread->process_flags = record ? record->flags : 0;
    return is_target;
}

// Null unless the current thread is a target.
INLINE struct thread *thread_of(struct task_struct *task, bool is_interrupt) {
    struct thread *thread = bpf_task_storage_get(&threads, task, 0, 0);
    if (thread && thread->is_target && thread->version == control.version &&
        thread->exec_id == task->self_exec_id)
        return thread;
    return renew_thread(is_interrupt) ? bpf_task_storage_get(&threads, task, 0, 0) : 0;
}

INLINE struct thread *current_thread(struct task_struct *task) {
    return thread_of(task, false);
}

// As python_process_of(), for a probe. The copy spares each Python call a lookup.
INLINE const struct python_process *python_of(struct thread *thread) {
    if (thread->python.address_space != thread->cursor.address_space) {
        const struct python_process *process = python_process_of(thread->pid);
        if (!process)
            return 0;
        bpf_probe_read_kernel(&thread->python.process, sizeof *process, process);
        thread->python.address_space = thread->cursor.address_space;
    }
    return &thread->python.process;
}

// The library's own work is not counted, or each event that it handled would make more.
INLINE int counts_thread(const struct thread *thread) {
    return control.counting && thread->cursor.tid != control.library_tid;
}

// Random, since a program's hits come in cycles.
INLINE void throw_dice(struct thread *thread) {
    thread->dice = thread->dice * 1664525 + 1013904223;
}

INLINE int is_sampled(const struct thread *thread) {
    return thread->dice < ~0U / HITS_PER_SAMPLE;
}

// Brackets work whose cost varies, so that it can be taken out of the callers' times.
INLINE void begin_work(struct thread *thread) {
    thread->work_ns -= bpf_ktime_get_ns();
}

INLINE void end_work(struct thread *thread) {
    thread->work_ns += bpf_ktime_get_ns();
}

// The cost of a hit so far: the calibrated part, and the work that was timed.
INLINE __u64 take_cost(struct thread *thread, __u64 calibrated_ns, __u32 row) {
    __u64 work_ns = thread->work_ns;
    if (work_ns) {
        thread->work_ns = 0;
        struct counters *counts = counters_of(row, control.epoch);
        if (counts)
            __sync_fetch_and_add(&counts->cost_ns, work_ns);
    }
    if (settings.span_count)
        thread->cost_ns += calibrated_ns + work_ns;
    return calibrated_ns + work_ns;
}

// ---- The cursor

bool has_goroutines = false; // Some probe has been hit on one.

INLINE __u64 goroutine_stack(const struct cursor *cursor, __u64 goroutine) {
    return mix(cursor->address_space, goroutine);
}

// A goroutine's record begins with the bounds of its stack.
INLINE int try_goroutine(struct thread *thread, __u64 goroutine, __u64 sp) {
    __u64 bounds[2];
    if (!read_user(bounds, sizeof bounds, goroutine) || sp < bounds[0] || sp >= bounds[1])
        return 0;
    struct cursor *cursor = &thread->cursor;
    thread->goroutine = goroutine;
    cursor->kind = STACK_GOROUTINE;
    cursor->stack = goroutine_stack(cursor, goroutine);
    if (!has_goroutines)
        has_goroutines = true;
    cursor->origin = bounds[1] - GOROUTINE_TOP;
    cursor->position = sp - cursor->origin;
    return 1;
}

// Assembly may not keep the goroutine in its register, but it is in thread-local storage too.
SHARED int place_on_goroutine(struct thread *thread, __u64 goroutine, __u64 sp) {
    if (!thread)
        return 0;
    return try_goroutine(thread, goroutine, sp) || try_goroutine(thread, goroutine_in_tls(), sp);
}

// Not inlined: the verifier searches all of the kernel's types at each load of a task's pointer.
SHARED int on_own_stack(__u64 sp) {
    const struct task_struct *task = bpf_get_current_task_btf();
    __u64 top = task->pid == task->tgid ? task->mm->start_stack : thread_stack_top();
    return top - sp < USUAL_STACK_SIZE;
}

// Moves the cursor to the call whose entry had this SP.
INLINE void place_cursor(struct thread *thread, const struct pt_regs *regs, __u32 probe_flags,
                         __u64 sp) {
    if ((probe_flags & PROBE_GO) && place_on_goroutine(thread, regs_goroutine(regs), sp))
        return;
    struct cursor *cursor = &thread->cursor;
    cursor->kind = STACK_THREAD;
    if (thread->process_flags & PROCESS_SWITCHES_STACKS)
        cursor->kind = on_own_stack(sp) ? STACK_SWITCHING : STACK_FIBER;
    cursor->stack = cursor->address_space;
    cursor->origin = 0;
    cursor->position = sp;
}

// SP at the entry of the call at the cursor.
INLINE __u64 entry_sp(const struct thread *thread) {
    return thread->cursor.position + thread->cursor.origin;
}

// The caller's IP and SP are known. So is its FP, unless that now leads to the call's own record.
INLINE void aim_by_link(struct thread *thread) {
    struct stack_walk *walk = &thread->walk;
    __u64 sp = entry_sp(thread), fp = thread->registers.fp;
    bool has_record = fp + 8 >= thread->registers.sp && fp + 16 <= sp;
    walk->ip = thread->cursor.link;
    walk->sp = sp;
    walk->fp = has_record ? user_word(fp) : fp;
    walk->fp2 = 0;
    walk->skipped_sp = sp - 1; // The walk is past the call already.
}

// Sets the thread's walk to begin at the caller of the call at the cursor, or at a point itself.
INLINE void aim_at_caller(struct thread *thread) {
    struct stack_walk *walk = &thread->walk;
    if (ARCH_HAS_LINK_REGISTER && !thread->is_at_point) {
        aim_by_link(thread);
        return;
    }
    walk->ip = thread->registers.ip;
    walk->sp = thread->registers.sp;
    walk->fp = thread->registers.fp;
    walk->fp2 = ARCH_HAS_LINK_REGISTER ? thread->cursor.link : saved_fp2(&thread->registers);
    walk->skipped_sp = thread->is_at_point ? 0 : entry_sp(thread);
}

// The ID of the stack that made the call at the cursor; 0 when there is no room for it.
INLINE __u64 stack_of_caller(struct thread *thread) {
    aim_at_caller(thread);
    return stack_take(&thread->walk);
}

#endif
