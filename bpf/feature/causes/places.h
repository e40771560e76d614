// Says where a thread is, by its innermost row and its stacks, and counts time there.
#ifndef EBPROF_BPF_FEATURE_CAUSES_PLACES_H
#define EBPROF_BPF_FEATURE_CAUSES_PLACES_H

#include "bpf/calls/clocks.h"
#include "bpf/calls/python_stack.h"

HASH_MAP(places, struct place, __u64, MAX_PLACES + MAX_BARE_PLACES);
HASH_MAP(kernel_stacks, __u64, struct kernel_stack, MAX_KERNEL_STACKS);

__u64 place_count = 0, place_chunks = 0;

// The scheduler's programs and the clock's run with interrupts off, so those of a CPU share one. A
// probe that they interrupt may be using the thread's own walk.
struct place_scratch {
    struct stack_walk walk;
    struct kernel_stack kernel;
};
MAP(place_scratches, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct place_scratch, 1, 0);

INLINE struct place_scratch *own_scratch(void) {
    return bpf_map_lookup_elem(&place_scratches, ON_STACK(0U));
}

// Also when the thread is in the kernel.
INLINE const struct pt_regs *user_registers(struct task_struct *task) {
    return (const void *)bpf_task_pt_regs(task);
}

// ---- The innermost row

enum { MAX_SKIPPED_FRAMES = 64 };

struct row_search {
    __u64 key, sp, python_frame;
    __u32 is_current;
};

INLINE bool is_under_way(const struct frame *frame, const struct row_search *search) {
    if (is_python_call(frame))
        return python_call_is_running(frame, search->python_frame, search->sp);
    return !search->sp ||
           (frame->position >= search->sp && (!search->is_current || is_on_stack_at(0, frame)));
}

// Skips the calls that were unwound, and those that are not timed.
static long row_step(__u32 round, struct row_search *search) {
    (void)round;
    const struct frame *frame = frame_find(search->key);
    if (frame && (frame->flags & FRAME_CALLEE) && is_under_way(frame, search))
        return STOP;
    search->key = frame ? key_above(frame) : 0;
    return search->key ? GO_ON : STOP;
}

// With an `sp` of 0, the frames are not checked against the stack.
SHARED __u64 timed_call_from(__u64 key, __u64 sp, __u32 is_current, __u64 python_frame) {
    struct row_search search = {key, sp, python_frame, is_current};
    if (key)
        repeat(MAX_SKIPPED_FRAMES, row_step, &search);
    return search.key;
}

SHARED __u64 anchored_call(__u64 anchor_key, __u64 sp, __u32 is_current) {
    const struct frame *anchor = frame_find(anchor_key);
    return anchor ? timed_call_from(anchor->parent, sp, is_current, PYTHON_FRAME_UNKNOWN) : 0;
}

struct latest_row {
    __u64 start;
    __u32 row;
};

SHARED int prefer_later(struct latest_row *latest, __u64 key) {
    const struct frame *frame = frame_find(key);
    const struct row *row = frame ? row_at(frame->row) : 0;
    // An older frame may have missed its exit.
    if (latest && row && frame->start >= row->enabled_at && last_entry(frame) >= latest->start)
        *latest = (struct latest_row){last_entry(frame), frame->row};
    return 0;
}

// Of the calls and spans that a thread has open, the row of the last to begin. It changes nothing,
// since it may have interrupted a probe.
SHARED __u32 innermost_row(const struct thread *thread, __u64 sp, __u32 on_fiber, __u32 is_current,
                           __u64 python_frame) {
    if (!thread || !thread->cursor.ip)
        return NO_ROW;
    const struct cursor *cursor = &thread->cursor;
    struct latest_row latest = {};
    __u64 goroutine = thread->timeline.clock.owner;
    for (__u32 page = 0; on_fiber && page < FIBER_PAGES && !latest.row; page++)
        prefer_later(&latest, anchored_call(fiber_anchor_key(cursor->address_space, sp, page), sp,
                                            is_current));
    if (!on_fiber && cursor->thread_top)
        prefer_later(&latest, timed_call_from(cursor->thread_top, sp, is_current, python_frame));
    if (goroutine)
        prefer_later(&latest, anchored_call(goroutine_anchor_key(goroutine), 0, is_current));
    for (__u32 span = 0; span < MAX_SPANS && span < settings.span_count; span++)
        prefer_later(&latest,
                     goroutine ? frame_key(goroutine, span) : thread_span_key(cursor, span));
    return latest.row;
}

// Sets `*row` for the current thread, and returns whether its time is sampled now.
INLINE bool is_sampled_now(const struct thread *thread, struct task_struct *task, __u32 *row) {
    __u32 tid = thread->cursor.tid;
    *row = NO_ROW;
    if (!cause_control.sampling_since || tid == control.library_tid ||
        tid == control.calibrating_tid)
        return false;
    __u64 sp = regs_sp(user_registers(task));
    bool on_fiber = (thread->process_flags & PROCESS_SWITCHES_STACKS) && !on_own_stack(sp);
    *row = innermost_row(thread, sp, on_fiber, true,
                         settings.python ? innermost_python_frame(thread, true)
                                         : PYTHON_FRAME_UNKNOWN);
    return *row != NO_ROW || cause_control.whole_threads;
}

// ---- Stacks

// Samples have a part of the store, so that they leave room for the heap and for slow calls.
SHARED __u64 take_user_stack(struct stack_walk *walk) {
    if (!settings.causes || !walk)
        return 0;
    walk->known_only = place_chunks >= MAX_PLACE_CHUNKS;
    __u64 id = stack_take(walk);
    if (!id)
        count_cause_loss(CAUSE_LOSS_STACKS);
    else if (walk->storing)
        __sync_fetch_and_add(&place_chunks, walk->depth / STACK_CHUNK_FRAMES + 1);
    return id;
}

INLINE __u64 user_stack_of(struct stack_walk *walk, struct task_struct *task, __u32 pid) {
    const struct pt_regs *regs = user_registers(task);
    walk->pid = pid;
    walk->is_of_cpu = true;
    walk->futex = awaited_futex(regs);
    // A probed instruction is stepped in a page of the kernel's, which a return has left by then.
    __u64 stepped = regs_ip(regs) - task->utask->xol_vaddr;
    walk->ip = task->utask->active_uprobe && stepped < SMALLEST_PAGE ? task->utask->vaddr + stepped
                                                                     : regs_ip(regs);
    walk->sp = regs_sp(regs);
    walk->fp = regs_fp(regs);
    walk->fp2 = regs_fp2(regs);
    return take_user_stack(walk);
}

// Stores a stack that a helper has filled, and returns its ID; 0 if it is empty or finds no room.
SHARED __u64 keep_kernel_stack(struct kernel_stack *stack) {
    if (!settings.causes || !stack || !stack->frames[0])
        return 0;
    __u64 id = 1;
    for (int i = 0; i < KERNEL_STACK_DEPTH && stack->frames[i]; i++)
        id = unwind_mix(id, stack->frames[i]);
    if (bpf_map_lookup_elem(&kernel_stacks, &id))
        return id;
    struct kernel_stack *kept = find_or_add(&kernel_stacks, &id);
    if (!kept) {
        count_cause_loss(CAUSE_LOSS_STACKS);
        return 0;
    }
    bpf_probe_read_kernel(kept, sizeof *kept, stack);
    return id;
}

INLINE __u64 current_kernel_stack(void *context, struct place_scratch *scratch) {
    return bpf_get_stack(context, &scratch->kernel, sizeof scratch->kernel, 0) > 0
               ? keep_kernel_stack(&scratch->kernel)
               : 0;
}

// ---- Counting

// Once the table has its fill, new places keep their row and cause, but not their stacks.
SHARED int count_place(const struct stack_ids *stacks, __u32 row, __u32 cause, __u64 ns) {
    if (!settings.causes || !stacks || !ns)
        return 0;
    struct place place = {EPOCH_ROW(control.epoch, row), cause, *stacks};
    __u64 *total = bpf_map_lookup_elem(&places, &place);
    if (!total) {
        if (__sync_fetch_and_add(&place_count, 1) >= MAX_PLACES) {
            place.stacks = (struct stack_ids){};
            count_cause_loss(CAUSE_LOSS_STACKS);
        }
        total = find_or_add(&places, &place);
    }
    if (total)
        __sync_fetch_and_add(total, ns);
    else
        count_cause_loss(CAUSE_LOSS_SAMPLES);
    return 0;
}

// Counts a stretch of a wait: up to `ready` under its cause, and from then as waiting for a CPU.
INLINE void count_wait(const struct stack_ids *stacks, __u32 row, __u32 cause, __u64 from,
                       __u64 ready, __u64 to) {
    __u64 since = cause_control.sampling_since;
    if (!since)
        return;
    from = from > since ? from : since;
    count_place(stacks, row, cause, time_less(ready, from));
    count_place(stacks, row, CAUSE_CPU_QUEUE, time_less(to, ready > from ? ready : from));
}

// ---- CPU samples

// Time in a probe's trap is the probe's cost, and no part of any call.
INLINE bool is_in_probe(struct task_struct *task, bool in_kernel) {
    const struct pt_regs *regs = user_registers(task);
    return task->utask->active_uprobe || (regs_ip(regs) ^ trampoline_address()) >> page_bits == 0 ||
           (in_kernel && is_in_breakpoint(regs));
}

INLINE void sample_cpu(void *context) {
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = cause_control.sampling_since && task->mm ? thread_of(task, true) : 0;
    struct place_scratch *scratch = own_scratch();
    __u32 row;
    if (!thread || !scratch || !is_sampled_now(thread, task, &row))
        return;
    struct stack_ids stacks = {.kernel = current_kernel_stack(context, scratch)};
    if (thread->cursor.ip && is_in_probe(task, stacks.kernel))
        return;
    stacks.user = user_stack_of(&scratch->walk, task, thread->pid);
    count_place(&stacks, row, CAUSE_CPU, cause_control.period_ns);
}

#endif
