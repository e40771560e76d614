// Finds a call's caller across cgo. C runs on its thread's stack and Go on a goroutine's, so each
// stack has an innermost open call, and the one that began later is the caller.
#ifndef EBPROF_BPF_CALLS_CGO_H
#define EBPROF_BPF_CALLS_CGO_H

#include "bpf/calls/thread.h"

// The start of Go's record of a goroutine (g), which has been the same in every release.
struct go_g {
    __u64 stack_low, stack_high;
    __u64 unused[4];
    __u64 m;        // The record of its thread, which begins with a pointer to that thread's g0.
    __u64 saved_sp; // Where it left its stack.
};

// The place of m.curg, the goroutine that a thread is running, moves from release to release.
enum { CURG_SEARCH_OFFSET = 168, CURG_SEARCH_WORDS = 6 };

// A stack that the thread has left for the one at the cursor. Its open calls lie above `sp`.
struct left_stack {
    __u64 origin, sp;
    __u64 key;
};

static long left_stack_step(__u32 round, struct left_stack *stack) {
    (void)round;
    const struct frame *frame = frame_find(stack->key);
    if (frame && frame->position + stack->origin >= stack->sp &&
        is_on_stack_at(stack->origin, frame))
        return STOP;
    stack->key = frame ? key_above(frame) : 0;
    return stack->key ? GO_ON : STOP;
}

INLINE __u64 innermost_on(struct left_stack stack) {
    if (stack.key)
        repeat(MAX_CLIMB, left_stack_step, &stack);
    return stack.key;
}

// The m of a g, if `sp` is on that thread's own stack; otherwise 0.
INLINE __u64 m_with_stack_at(__u64 g, __u64 sp) {
    __u64 m = g ? user_word(g + __builtin_offsetof(struct go_g, m)) : 0, bounds[2];
    return m && read_user(bounds, sizeof bounds, user_word(m)) && bounds[0] <= sp && sp < bounds[1]
               ? m
               : 0;
}

// Leaves in the cursor the key of the innermost Go call of the goroutine that has called C, or 0.
SHARED int find_go_caller(struct thread *thread) {
    if (!thread)
        return 0;
    struct cursor *cursor = &thread->cursor;
    cursor->key = 0;
    // Go in a shared library keeps its g elsewhere in thread-local storage.
    __u64 m = m_with_stack_at(goroutine_in_tls(), cursor->position)
                  ?: m_with_stack_at(thread->goroutine, cursor->position);
    for (__u32 word = 0; m && word < CURG_SEARCH_WORDS; word++) {
        __u64 address = user_word(m + CURG_SEARCH_OFFSET + 8ULL * word);
        struct go_g g;
        if (!address || !read_user(&g, sizeof g, address) || g.m != m)
            continue;
        const struct frame *anchor =
            frame_find(goroutine_anchor_key(goroutine_stack(cursor, address)));
        cursor->key = innermost_on((struct left_stack){g.stack_high - GOROUTINE_TOP, g.saved_sp,
                                                       anchor ? anchor->parent : 0});
        break;
    }
    return 0;
}

// The same for the innermost C call of the thread that is running a goroutine.
SHARED int find_c_caller(struct thread *thread) {
    if (!thread)
        return 0;
    __u64 g0 = user_word(user_word(thread->goroutine + __builtin_offsetof(struct go_g, m)));
    __u64 sp = user_word(g0 + __builtin_offsetof(struct go_g, saved_sp));
    thread->cursor.key =
        sp ? innermost_on((struct left_stack){0, sp, thread->cursor.thread_top}) : 0;
    return 0;
}

// The innermost open call on either stack, given the one on the cursor's. Either may be null.
INLINE struct frame *caller_across_cgo(struct thread *thread, struct frame *above) {
    if (!has_goroutines)
        return above;
    if (thread->cursor.kind != STACK_GOROUTINE)
        find_go_caller(thread);
    else if (thread->cursor.thread_top)
        find_c_caller(thread);
    else
        return above;
    struct frame *other = frame_find(thread->cursor.key);
    return other && (!above || other->start > above->start) ? other : above;
}

INLINE struct frame *innermost_call(struct thread *thread) {
    return caller_across_cgo(thread, open_calls_innermost(&thread->cursor));
}

#endif
