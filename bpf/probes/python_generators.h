// A generator or a coroutine is one call, from its first entry to its end. Between a yield and the
// next resumption its frame is on no thread. Each stretch that it runs is a callee of whichever
// call resumed it.
#ifndef EBPROF_BPF_PROBES_PYTHON_GENERATORS_H
#define EBPROF_BPF_PROBES_PYTHON_GENERATORS_H

#include "bpf/feature/causes/switches.h"
#include "bpf/probes/handlers.h"

// The flags of a code object that can yield.
enum { CODE_GENERATOR = 0x20, CODE_COROUTINE = 0x80, CODE_ASYNC_GENERATOR = 0x200 };

// Turns a frame's reading of its clock into its waits so far, or those back into a reading.
INLINE void swap_reading(const struct thread *thread, struct frame *frame) {
    if (!settings.causes || !(frame->flags & FRAME_CLOCKED))
        return;
    for (int cause = FIRST_WAIT; cause < CAUSES; cause++)
        frame->waited[cause] = thread->timeline.clock.waited[cause] - frame->waited[cause];
    frame->clock = clock_id(thread);
}

// What the stretch that ends now takes from its caller's self time.
INLINE __u64 time_of_stretch(const struct thread *thread, const struct frame *frame) {
    __u64 ran_ns = time_less(time_less(thread->cursor.now, last_entry(frame)),
                             correction(frame->bias_ns + frame->cost_ns));
    return (frame->flags & FRAME_CALLEE) && ran_ns > frame->callees_ns ? ran_ns : frame->callees_ns;
}

// The frame must be the thread's innermost.
SHARED int suspend_call(struct thread *thread, struct frame *frame, __u64 cost_ns) {
    if (!settings.python || !thread || !frame)
        return 0;
    struct python_call *call = &frame->python;
    struct frame *parent = frame_parent(frame);
    if (parent) {
        parent->callees_ns += time_of_stretch(thread, frame);
        parent->cost_ns += frame->cost_ns + cost_ns;
    }
    // If its caller now yields too, that is on its behalf.
    if (parent && (parent->flags & FRAME_PYTHON_CALL) && (frame->flags & FRAME_CALLEE) &&
        (call->kind == CODE_COROUTINE ||
         (call->kind == CODE_GENERATOR && parent->python.kind == CODE_GENERATOR)))
        parent->flags |= FRAME_DELEGATES;
    call->earlier_callees_ns += frame->callees_ns;
    call->earlier_cost_ns += frame->cost_ns + cost_ns;
    call->left_at = thread->cursor.now;
    call->leaving_cost_ns = cost_ns;
    frame->callees_ns = frame->cost_ns = 0;
    swap_reading(thread, frame);
    set_top(&thread->cursor, frame_find(key_above(frame)));
    frame->flags |= FRAME_SUSPENDED;
    thread->cursor.has_strays = true;
    return 0;
}

// Its stack is taken now, when the thread is at the line that waited. A caller that only waits for
// it has no sample of its own.
INLINE void sample_suspension(struct thread *thread, struct frame *frame, __u64 idle_ns) {
    struct python_call *call = &frame->python;
    if (!settings.causes || !cause_control.sampling_since ||
        (frame->flags & (FRAME_CALLEE | FRAME_DELEGATES)) != FRAME_CALLEE)
        return;
    begin_work(thread);
    struct stack_ids stacks = {.user = stack_of_switch(thread)};
    __u64 end = call->left_at + idle_ns;
    count_wait(&stacks, frame->row, CAUSE_SUSPENDED, call->left_at, end, end);
    if (idle_ns > call->longest.ns)
        call->longest = (struct suspension){call->left_at, idle_ns, stacks.user};
    end_work(thread);
}

// The cursor's `python_frame` must be its caller's.
SHARED int resume_call(struct thread *thread, struct frame *frame, __u32 row, __u64 hit_ns) {
    if (!settings.python || !thread || !frame)
        return 0;
    struct python_call *call = &frame->python;
    __u64 idle_ns =
        time_less(time_less(bpf_ktime_get_ns(), call->left_at),
                  correction(time_less(call->leaving_cost_ns + hit_ns, frame->bias_ns)));
    struct frame *parent = open_calls_innermost(&thread->cursor);
    sample_suspension(thread, frame, idle_ns);
    __u64 cost_ns = take_cost(thread, hit_ns, row);
    if (parent) {
        parent->cost_ns += cost_ns;
        parent->flags &= ~FRAME_DELEGATES;
    }
    call->earlier_cost_ns += cost_ns;
    call->earlier_callees_ns += frame->flags & FRAME_DELEGATES ? idle_ns : 0;
    swap_reading(thread, frame);
    frame->waited[CAUSE_SUSPENDED] -= idle_ns;
    open_calls_link(&thread->cursor, frame, parent, parent);
    frame->flags = (frame->flags & ~(FRAME_SUSPENDED | FRAME_DELEGATES)) | FRAME_RESUMED;
    call->resumed_at = bpf_ktime_get_ns();
    return 0;
}

// The thread's kept waits explain any slow call that ends on it, so this is there only meanwhile.
INLINE struct wait *lend_longest_suspension(struct thread *thread, const struct frame *frame) {
    const struct suspension *longest = &frame->python.longest;
    if (!settings.causes || !longest->ns ||
        !may_explain_slow_call(frame->row, longest->ns, KEPT_WAIT_PARTS))
        return 0;
    struct wait *kept = make_room_for_wait(&thread->timeline, thread->cursor.now);
    kept->start = longest->start;
    kept->ns = longest->ns;
    kept->cause = CAUSE_SUSPENDED;
    kept->clock = clock_id(thread);
    kept->stacks = (struct stack_ids){.user = longest->stack};
    kept->waker.is_known = false;
    return kept;
}

// Ends a call that was resumed. Its caller has only the last stretch to come.
INLINE void close_resumed_call(struct thread *thread, struct frame *frame, __u64 cost_ns) {
    const struct python_call *call = &frame->python;
    struct frame *parent = frame_parent(frame);
    __u64 callees_ns = parent ? parent->callees_ns + time_of_stretch(thread, frame) : 0;
    if (parent)
        parent->cost_ns -= call->earlier_cost_ns;
    if (parent && (parent->flags & FRAME_RESUMED) && call->longest.ns > parent->python.longest.ns &&
        call->longest.start > parent->start)
        parent->python.longest = call->longest;
    frame->callees_ns += call->earlier_callees_ns;
    frame->cost_ns += call->earlier_cost_ns;
    // Inner calls of its own row may have been under way side by side.
    __u64 most_ns = time_less(time_less(thread->cursor.now, frame->start),
                              correction(frame->bias_ns + frame->cost_ns));
    frame->recursive_ns = frame->recursive_ns < most_ns ? frame->recursive_ns : most_ns;
    struct wait *lent = lend_longest_suspension(thread, frame);
    close_frame(thread, frame, cost_ns);
    if (lent)
        lent->start = lent->ns = 0;
    if (parent)
        parent->callees_ns = callees_ns;
}

#endif
