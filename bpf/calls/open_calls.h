// Pairs entries with exits, and works out each call's times. Plain C, like frame.h.
//
// Counts and durations rest on the frame's key alone. The links between frames give self time,
// recursion and the probes' cost; so a frame that seems to be dead is only unlinked, and is
// released when its return address is gone from the stack.
#ifndef EBPROF_BPF_CALLS_OPEN_CALLS_H
#define EBPROF_BPF_CALLS_OPEN_CALLS_H

#include "bpf/calls/frame_store.h"

// ---- Recursion

static long outer_call_step(__u32 round, struct cursor **context) {
    (void)round;
    struct cursor *cursor = *context;
    struct frame *frame = frame_find(cursor->key);
    if (frame && frame->row == cursor->row && (frame->flags & FRAME_COUNTED))
        return STOP;
    __u64 bits = row_bits(cursor->row);
    cursor->key = frame && (frame->outer_rows & bits) == bits ? frame->parent : 0;
    return cursor->key ? GO_ON : STOP;
}

// Links a new frame to the nearest call of the same row around it.
SHARED int find_outer_call(struct cursor *cursor, struct frame *frame) {
    if (!cursor || !frame)
        return 0;
    cursor->key = frame->parent;
    cursor->row = frame->row;
    repeat(MAX_CLIMB, outer_call_step, &cursor);
    frame->outer_call = cursor->key;
    return 0;
}

// Tells that call that `amount` of its time is in the row's total already.
INLINE void credit_outer_call(const struct frame *frame, __u64 amount) {
    struct frame *outer = frame->outer_call ? frame_find(frame->outer_call) : 0;
    if (outer && outer->start <= frame->start)
        outer->recursive_ns += amount;
}

// The same for its waits.
INLINE void hand_on_waits(struct frame *frame) {
    struct frame *outer = (frame->flags & FRAME_COUNTED_WAITS) ? frame_find(frame->outer_call) : 0;
    if (!outer || outer->start > frame->start)
        return;
    __u64 kept = outer->flags & FRAME_COUNTED_WAITS ? ~0ULL : 0;
    for (int cause = FIRST_WAIT; cause < CAUSES; cause++)
        outer->counted_waits[cause] =
            (outer->counted_waits[cause] & kept) + frame->counted_waits[cause];
    outer->flags |= FRAME_COUNTED_WAITS;
    frame->flags &= ~FRAME_COUNTED_WAITS;
}

// ---- Finding the caller

// Hands the caller what happened beneath a call that will not return.
SHARED int abandon_frame(struct cursor *cursor, struct frame *frame) {
    if (!cursor || !frame)
        return 0;
    struct frame *parent = frame_parent(frame);
    if (parent) {
        parent->callees_ns += frame->callees_ns;
        parent->cost_ns += frame->cost_ns;
        credit_outer_call(frame, frame->recursive_ns);
        hand_on_waits(frame);
    }
    frame->callees_ns = frame->cost_ns = frame->recursive_ns = 0;
    doubt_missed_return(frame);
    if (frame->flags & FRAME_TALLIED) {
        frame->flags &= ~FRAME_TALLIED;
        cursor->abandoned[frame->tally % FRAME_TALLIES][frame->flags / FRAME_UNTIMED & 1]++;
        cursor->has_abandoned = true;
    }
    return 0;
}

// That of the call at the cursor. The planner keeps a link register intact where this is needed.
INLINE __u64 return_address_here(const struct cursor *cursor) {
    return ARCH_HAS_LINK_REGISTER ? cursor->link
                                  : saved_return_address(cursor->position + cursor->origin);
}

INLINE int returns_to(const struct frame *frame, __u64 address) {
    return address == frame->return_address || address == trampoline_address();
}

// For a call that has callees under way. It is taken to be there if nothing can tell.
INLINE int is_on_stack_at(__u64 origin, const struct frame *frame) {
    __s32 offset = ARCH_HAS_LINK_REGISTER ? frame->link_offset : 0;
    return (ARCH_HAS_LINK_REGISTER && !offset) ||
           returns_to(frame, saved_return_address(frame->position + origin + offset));
}

// A Python call that is not running has raised, or is on a greenlet that will come back to it. So
// its frame stays until the interpreter uses the same address again.
INLINE long climb_past_python(struct cursor *cursor, struct frame *frame) {
    bool is_ours = frame->tid == cursor->tid && !(frame->flags & FRAME_SUSPENDED);
    if (is_ours && (frame->key == cursor->ending_call ||
                    python_call_is_running(frame, cursor->python_frame, cursor->position)))
        return STOP;
    cursor->has_strays = true;
    cursor->key = is_ours ? key_above(frame) : 0;
    if (is_ours)
        abandon_frame(cursor, frame);
    return GO_ON;
}

static long climb_step(__u32 round, struct cursor **context) {
    (void)round;
    struct cursor *cursor = *context;
    struct frame *frame = frame_find(cursor->key);
    if (!frame) {
        cursor->key = 0;
        return STOP;
    }
    if (is_python_call(frame))
        return climb_past_python(cursor, frame);
    // A handler on a signal stack interrupts its caller, wherever that stack lies.
    int in_handler = on_signal_stack(cursor->position);
    int above = in_handler == on_signal_stack(frame->position) ? frame->position >= cursor->position
                                                               : in_handler;
    // Frames at the cursor are not checked: a uretprobe may have consumed their return address.
    if (frame->position == cursor->position || (above && !must_verify_callers()))
        return STOP;
    // The calls of one chain of tail jumps end together.
    int alive = frame->position != cursor->dead_position && is_on_stack_at(cursor->origin, frame);
    if (above && alive)
        return STOP;

    __u64 key = cursor->key;
    cursor->key = key_above(frame);
    if (!alive)
        cursor->dead_position = frame->position;
    int ours = frame->tid == cursor->tid || cursor->kind == STACK_GOROUTINE;
    if (ours && (!alive || cursor->kind != STACK_FIBER))
        abandon_frame(cursor, frame);
    // A signal may have come before the function had saved its link register.
    if (ours && !alive && !(ARCH_HAS_LINK_REGISTER && above))
        frame_release(key);
    else
        cursor->has_strays = true;
    return GO_ON;
}

// From `key` outwards, finds the first frame that is not below the cursor; leaves it in the cursor.
SHARED int climb(struct cursor *cursor, __u64 key) {
    if (!cursor)
        return 0;
    cursor->key = key;
    cursor->dead_position = 0;
    if (key)
        repeat(MAX_CLIMB, climb_step, &cursor);
    return 0;
}

SHARED int climb_anchors(struct cursor *cursor) {
    if (!cursor)
        return 0;
    cursor->key = 0;
    __u32 pages = cursor->kind == STACK_GOROUTINE ? 1
                  : cursor->kind == STACK_FIBER   ? FIBER_PAGES
                                                  : 0;
    __u64 from = 0;
    for (__u32 page = 0; page < FIBER_PAGES && page < pages && !cursor->key; page++) {
        __u64 top = anchor_read(cursor, page);
        from = page ? from : top;
        climb(cursor, top);
    }
    if (cursor->kind == STACK_SWITCHING) {
        from = cursor->thread_top;
        climb(cursor, from);
    }
    // The climb may have released the frame that was recorded as the innermost.
    if (from && from != cursor->key)
        set_top(cursor, frame_find(cursor->key));
    return 0;
}

// The innermost open call at or above the cursor, or null. Calls below it were unwound.
INLINE struct frame *open_calls_innermost(struct cursor *cursor) {
    if (cursor->kind != STACK_THREAD) {
        climb_anchors(cursor);
        return frame_find(cursor->key);
    }
    if (!cursor->thread_top)
        return 0;
    struct frame *top = frame_find(cursor->thread_top);
    if (top && top->position >= cursor->position && !must_verify_callers() &&
        !is_python_call(top) && !on_signal_stack(top->position))
        return top;
    climb(cursor, cursor->thread_top);
    cursor->thread_top = cursor->key;
    return frame_find(cursor->key);
}

// ---- Entries

static long discard_step(__u32 round, struct cursor **context) {
    struct cursor *cursor = *context;
    __u64 first_key = key_here(cursor);
    struct frame *first = frame_find(first_key);
    if (!first)
        return STOP;
    __u64 key = tail_key(first_key, first->tail_calls - round);
    struct frame *frame = frame_find(key);
    if (!frame)
        return GO_ON;
    abandon_frame(cursor, frame);
    if (cursor->key == key)
        cursor->key = key_above(frame);
    frame_release(key);
    return GO_ON;
}

// Removes the frames at the cursor, whose calls did not return.
SHARED int open_calls_discard(struct cursor *cursor) {
    if (!cursor)
        return 0;
    struct frame *top = open_calls_innermost(cursor);
    cursor->key = top ? top->key : 0;
    struct frame *first = frame_find(key_here(cursor));
    if (first)
        repeat(first->tail_calls + 1U, discard_step, &cursor);
    set_top(cursor, frame_find(cursor->key));
    return 0;
}

enum arrival { ARRIVED_BY_CALL, ARRIVED_BY_TAIL_JUMP, ARRIVED_BY_LOOP };

// Whether a call that has jumped to unknown code would have been seen to return since.
INLINE int is_in_blind_tail_call(const struct frame *first) {
    return (first->flags & (FRAME_BLIND | FRAME_UNTIMED)) == FRAME_BLIND;
}

INLINE int came_by_tail_jump(const struct cursor *cursor, const struct frame *first,
                             __u32 probe_flags) {
    if (!(first->flags & (FRAME_URETPROBE | FRAME_TAILED)))
        return 0;
    // A call would have overwritten the trampoline's address.
    __u64 word = return_address_here(cursor);
    if (first->flags & FRAME_URETPROBE)
        return word == trampoline_address();
    // The tail callee may have been unwound, and this a new call from the same place.
    if (word != first->return_address && word != trampoline_address())
        return 0;
    if ((first->flags & FRAME_CALL_WATCHED) ||
        ((first->flags & (FRAME_BLIND | FRAME_JUMPING)) && first->jump_target == cursor->function))
        return 1;
    if (first->entry_ip == cursor->ip)
        return (probe_flags & PROBE_TAIL_CYCLE) && (first->flags & FRAME_JUMPING);
    return ((probe_flags & PROBE_TAIL_TARGET) && (first->flags & FRAME_JUMPING)) ||
           is_in_blind_tail_call(first);
}

// Says how control reached an entry where there is a frame, and clears that away if it is stale.
INLINE enum arrival open_calls_arrive(struct cursor *cursor, struct frame *first, __u32 probe_flags,
                                      __u64 enabled_at) {
    if ((first->flags & FRAME_LOOPING) && (first->start >= enabled_at || first->tail_calls)) {
        first->flags &= ~FRAME_LOOPING;
        if (first->flags & FRAME_PLACEHOLDER)
            frame_release(first->key);
        return ARRIVED_BY_LOOP;
    }
    if (came_by_tail_jump(cursor, first, probe_flags))
        return ARRIVED_BY_TAIL_JUMP;
    open_calls_discard(cursor);
    return ARRIVED_BY_CALL;
}

// Makes a frame the innermost at the cursor.
INLINE void open_calls_link(struct cursor *cursor, struct frame *frame, const struct frame *above,
                            const struct frame *parent) {
    frame->parent = parent ? parent->key : 0;
    frame->above = above ? above->key : 0;
    frame->outer_rows = parent ? parent->outer_rows | row_bits(parent->row) : 0;
    frame->position = cursor->position;
    frame->tid = cursor->tid;
    set_top(cursor, frame);
}

INLINE void open_calls_begin(struct cursor *cursor, struct frame *frame, const struct frame *above,
                             const struct frame *parent, __u32 row) {
    open_calls_link(cursor, frame, above, parent);
    frame->entry_ip = cursor->ip;
    frame->callees_ns = frame->cost_ns = frame->recursive_ns = 0;
    frame->tail_calls = frame->link_offset = 0;
    frame->row = row;
    frame->outer_call = 0;
    if ((frame->outer_rows & row_bits(row)) == row_bits(row))
        find_outer_call(cursor, frame);
}

// Opens a frame. `first` is the frame at the cursor if control came by a tail jump, or else null.
// `above` is the innermost call on this stack. The caller sets the rest, and `start` last of all.
INLINE struct frame *open_calls_push(struct cursor *cursor, struct frame *first,
                                     const struct frame *above, const struct frame *parent,
                                     __u32 row) {
    struct frame *frame =
        frame_claim(cursor, tail_key(key_here(cursor), first ? first->tail_calls + 1 : 0));
    if (!frame)
        return 0;
    if (first) {
        first->tail_calls++;
        first->flags &= ~(FRAME_TAILED | FRAME_BLIND | FRAME_JUMPING);
    }
    open_calls_begin(cursor, frame, above, parent, row);
    return frame;
}

// At the entry of a tail callee that has no frames of its own. If the call whose frame is here has
// not just jumped, it was unwound, and this is a new call from the same place.
SHARED int open_calls_pass_callee(struct cursor *cursor) {
    struct frame *first = cursor ? frame_find(key_here(cursor)) : 0;
    if (!first || (first->flags & FRAME_URETPROBE) || is_in_blind_tail_call(first))
        return 0;
    if ((first->flags & (FRAME_JUMPING | FRAME_BLIND)) == FRAME_JUMPING)
        first->flags &= ~FRAME_JUMPING;
    else
        open_calls_discard(cursor);
    return 0;
}

// Notes that the next arrival at the cursor is the same call going round a loop.
SHARED int open_calls_loop(struct cursor *cursor) {
    if (!cursor)
        return 0;
    struct frame *first = frame_find(key_here(cursor));
    if (!first) {
        first = frame_claim(cursor, key_here(cursor));
        if (!first)
            return 0;
        first->parent = first->above = first->outer_call = first->heap_row = first->tail_calls = 0;
        cursor->has_strays = true;
        first->flags = FRAME_PLACEHOLDER;
        first->start = cursor->now;
    }
    first->flags |= FRAME_LOOPING;
    return 0;
}

// ---- Exits

// Before `first` ends, the calls beneath it that were unwound hand on their sums.
INLINE void open_calls_unwind_to(struct cursor *cursor, const struct frame *first) {
    if (cursor->kind != STACK_THREAD) {
        climb_anchors(cursor);
    } else if (cursor->thread_top != first->key) {
        climb(cursor, cursor->thread_top);
        // The call was not this thread's innermost, so its end may leave frames unreachable.
        cursor->has_strays |= cursor->key != tail_key(first->key, first->tail_calls);
    }
}

// Times a frame that ends now, and passes its times to its caller. open_calls_pop() follows.
INLINE struct timing open_calls_finish(struct cursor *cursor, struct frame *frame) {
    struct timing timing;
    __u64 elapsed_ns = time_less(cursor->now, frame->start);
    timing.duration_ns = time_less(elapsed_ns, correction(frame->bias_ns + frame->cost_ns));
    // However the probes' cost has drifted, a call lasts as long as its callees.
    if (timing.duration_ns < frame->callees_ns && frame->callees_ns <= elapsed_ns)
        timing.duration_ns = frame->callees_ns;

    timing.callees_ns = frame->callees_ns;
    timing.recursive_ns = frame->recursive_ns;

    struct frame *parent = frame_parent(frame);
    if (parent) {
        parent->cost_ns += frame->cost_ns;
        parent->callees_ns += frame->flags & FRAME_CALLEE ? timing.duration_ns : frame->callees_ns;
        credit_outer_call(frame,
                          frame->flags & FRAME_COUNTED ? timing.duration_ns : frame->recursive_ns);
    }
    return timing;
}

// `cost_ns` is what the exit's probe cost the caller.
INLINE void open_calls_pop(struct cursor *cursor, struct frame *frame, __u64 cost_ns) {
    struct frame *parent = frame_parent(frame);
    if (parent)
        parent->cost_ns += cost_ns;
    hand_on_waits(frame);
    const struct frame *above =
        frame->above == frame->parent ? parent : frame_find(key_above(frame));
    frame_release(frame->key);
    set_top(cursor, above);
}

#endif
