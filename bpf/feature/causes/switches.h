// Moves clocks with goroutines and fibers, whose switches the scheduler does not see.
#ifndef EBPROF_BPF_FEATURE_CAUSES_SWITCHES_H
#define EBPROF_BPF_FEATURE_CAUSES_SWITCHES_H

#include "bpf/feature/causes/waits.h"

HASH_MAP(parked_clocks, __u64, struct wait_clock, 1 << 17);

// The stack that called the function at the cursor.
INLINE __u64 stack_of_switch(struct thread *thread) {
    aim_at_caller(thread);
    __u64 id = take_user_stack(&thread->walk);
    thread->walk.known_only = false;
    return id;
}

// A goroutine that is preempted has left its stack by now, so it is not `is_at_cursor`.
INLINE void park_clock(struct thread *thread, __u64 key, bool is_at_cursor, __u64 now) {
    struct wait_clock *clock = &thread->timeline.clock;
    clock->left_at = now;
    clock->left_row = innermost_row(thread, entry_sp(thread), thread->cursor.kind == STACK_FIBER,
                                    true, PYTHON_FRAME_UNKNOWN);
    clock->left_stack = is_at_cursor && clock->left_row != NO_ROW ? stack_of_switch(thread) : 0;
    // Without room, its calls end on another clock, and are counted as lost then.
    struct wait_clock *parked = find_or_add(&parked_clocks, &key);
    if (parked)
        *parked = *clock;
}

INLINE void count_suspension(struct thread *thread, __u64 now) {
    struct timeline *timeline = &thread->timeline;
    const struct wait_clock *clock = &timeline->clock;
    struct stack_ids stacks = {.user = clock->left_stack};
    __u64 ns = time_less(now, clock->left_at);
    timeline->clock.waited[CAUSE_SUSPENDED] += ns;
    if (clock->left_row == NO_ROW)
        return;
    count_wait(&stacks, clock->left_row, CAUSE_SUSPENDED, clock->left_at, now, now);
    if (!may_explain_slow_call(clock->left_row, ns, KEPT_WAIT_PARTS))
        return;
    struct wait *kept = make_room_for_wait(timeline, now);
    kept->start = clock->left_at;
    kept->ns = ns;
    kept->cause = CAUSE_SUSPENDED;
    kept->clock = clock_id(thread);
    kept->stacks = stacks;
    kept->waker.is_known = false;
}

// What has no parked clock goes on from the last one's readings, under a new ID.
SHARED int resume_clock(struct thread *thread, __u64 key, __u64 now) {
    if (!settings.causes || !thread)
        return 0;
    struct wait_clock *clock = &thread->timeline.clock;
    const struct wait_clock *parked = key ? bpf_map_lookup_elem(&parked_clocks, &key) : 0;
    if (parked) {
        *clock = *parked;
        bpf_map_delete_elem(&parked_clocks, &key);
        count_suspension(thread, now);
    } else {
        clock->id = mix(now, thread->cursor.tid) | 1U << 31;
    }
    clock->is_followed = true;
    return 0;
}

// At the entry of a function with one of ROW_SWITCHES.
SHARED int pass_switch(struct thread *thread, __u32 flags) {
    if (!settings.causes || !thread)
        return 0;
    const struct cursor *cursor = &thread->cursor;
    __u64 now = bpf_ktime_get_ns(), leaving = 0, coming = 0;
    __u64 first = thread->registers.arguments[0], second = thread->registers.arguments[1];
    __u64 swapped_to = thread->timeline.swapped_to;
    thread->timeline.swapped_to = 0;
    if (flags & ROW_SWAPS_CONTEXT) {
        leaving = mix(cursor->address_space, first);
        coming = thread->timeline.swapped_to = mix(cursor->address_space, second);
    } else if (flags & ROW_SETS_CONTEXT) {
        coming = mix(cursor->address_space, first);
        // Some C libraries end swapcontext() with a call of setcontext(): that is one switch.
        if (coming == swapped_to)
            return 0;
    } else {
        __u64 owner = thread->timeline.clock.owner;
        if (owner && (settings.span_count || frame_find(goroutine_anchor_key(owner))))
            leaving = owner;
        // A recovery or a coroutine's switch resumed this one unseen, so its parked clock is wrong.
        if (!owner && cursor->kind == STACK_GOROUTINE)
            bpf_map_delete_elem(&parked_clocks, ON_STACK(cursor->stack));
        coming = flags & ROW_RUNS_GOROUTINE ? goroutine_stack(cursor, first) : 0;
    }
    if (leaving)
        park_clock(thread, leaving, (flags & ROW_SWAPS_CONTEXT) || leaving == cursor->stack, now);
    resume_clock(thread, coming, now);
    thread->timeline.clock.owner = flags & ROW_RUNS_GOROUTINE ? coming : 0;
    return 0;
}

// At any entry. Within enter_call(), too few of the kernel's eight call frames are left for a walk.
INLINE void pass_any_switch(struct thread *thread, const struct probe *probe) {
    const struct row *row = settings.causes ? row_at(probe->row) : 0;
    if (row && (row->flags & ROW_SWITCHES) && row->enabled_at != ROW_DISABLED)
        pass_switch(thread, row->flags);
}

#endif
