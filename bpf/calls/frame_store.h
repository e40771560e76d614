// Finds, claims and releases frames. Plain C, so that tests can run it.
#ifndef EBPROF_BPF_CALLS_FRAME_STORE_H
#define EBPROF_BPF_CALLS_FRAME_STORE_H

#include "bpf/calls/frame.h"

#ifdef __bpf__ // A test includes a platform of its own first.
#include "bpf/calls/platform.h"
#endif

// A fiber's stack has no known bounds. Its callers are looked for this far above.
enum { FIBER_PAGE_BITS = 12, FIBER_PAGES = 4 };
enum { MAX_CLIMB = 1 << 16, MAX_TAIL_CALLS = 4096 };

// Never 0.
INLINE __u64 frame_key(__u64 stack, __u64 position) {
    return mix(stack, position) | 1ULL << 63;
}

INLINE __u64 key_here(const struct cursor *cursor) {
    return frame_key(cursor->stack, cursor->position);
}

INLINE __u64 tail_key(__u64 first_key, __u32 tail_calls) {
    return tail_calls ? frame_key(first_key, tail_calls) : first_key;
}

INLINE __u64 thread_span_key(const struct cursor *cursor, __u32 span) {
    return frame_key(mix(cursor->address_space, cursor->tid), span);
}

INLINE struct frame *frame_find(__u64 key) {
    struct frame_slot *slot = frame_slot_at(key % FRAME_SLOTS);
    if (!slot || !key)
        return 0;
    if (slot->frame.key == key)
        return &slot->frame;
    return slot->spilled ? spill_find(key) : 0;
}

// For a key that is not in use. All but the key and the owner is left for the caller to set.
INLINE struct frame *frame_claim(const struct cursor *cursor, __u64 key) {
    struct frame_slot *slot = frame_slot_at(key % FRAME_SLOTS);
    if (!slot)
        return 0;
    struct frame *frame = &slot->frame;
    if (__sync_val_compare_and_swap(&frame->key, 0, key) != 0) {
        frame = spill_insert(key);
        if (!frame)
            return 0;
        frame->key = key;
        __sync_fetch_and_add(&slot->spilled, 1);
    }
    frame->owner = key ^ cursor->address_space;
    return frame;
}

INLINE void frame_release(__u64 key) {
    struct frame_slot *slot = frame_slot_at(key % FRAME_SLOTS);
    if (!slot)
        return;
    barrier_release(); // Another CPU may take the slot at once.
    if (slot->frame.key == key)
        slot->frame.key = 0;
    else if (spill_delete(key) == 0)
        __sync_fetch_and_add(&slot->spilled, -1);
}

// A parent that began after its child is a later call at the same position.
INLINE struct frame *frame_parent(const struct frame *frame) {
    if (!frame->parent)
        return 0;
    struct frame *parent = frame_find(frame->parent);
    return parent && parent->start <= last_entry(frame) ? parent : 0;
}

// The key of the next call outwards on the same stack, or 0.
INLINE __u64 key_above(const struct frame *frame) {
    const struct frame *above = frame->above ? frame_find(frame->above) : 0;
    return above && above->start <= last_entry(frame) ? frame->above : 0;
}

// ---- Anchors: frames that only point at the innermost frame of a goroutine or a page of stack.

INLINE __u64 goroutine_anchor_key(__u64 stack) {
    return frame_key(~stack, 0);
}

INLINE __u64 fiber_anchor_key(__u64 stack, __u64 position, __u32 pages_above) {
    return frame_key(~stack, (position >> FIBER_PAGE_BITS) + pages_above);
}

INLINE __u64 anchor_key(const struct cursor *cursor, __u32 pages_above) {
    if (cursor->kind == STACK_GOROUTINE)
        return goroutine_anchor_key(cursor->stack);
    return fiber_anchor_key(cursor->stack, cursor->position, pages_above);
}

INLINE __u64 anchor_read(const struct cursor *cursor, __u32 pages_above) {
    struct frame *anchor = frame_find(anchor_key(cursor, pages_above));
    return anchor ? anchor->parent : 0;
}

SHARED int anchor_write(struct cursor *cursor, __u64 top) {
    if (!cursor)
        return 0;
    cursor->has_strays = true;
    __u64 key = anchor_key(cursor, 0);
    struct frame *anchor = frame_find(key);
    if (anchor && !top)
        frame_release(key);
    if (!anchor && top)
        anchor = frame_claim(cursor, key);
    if (anchor && top) {
        anchor->parent = top;
        anchor->start = cursor->now;
    }
    return 0;
}

INLINE void set_top(struct cursor *cursor, const struct frame *top) {
    __u64 key = top ? top->key : 0;
    if (cursor->kind == STACK_THREAD || cursor->kind == STACK_SWITCHING)
        cursor->thread_top = key;
    if (cursor->kind == STACK_THREAD)
        return;
    if (top && cursor->kind != STACK_GOROUTINE &&
        (top->position ^ cursor->position) >> FIBER_PAGE_BITS)
        key = 0;
    anchor_write(cursor, key);
}

// ---- Threads and processes that end

static long release_step(__u32 round, __u64 *key) {
    (void)round;
    struct frame *frame = frame_find(*key);
    __u64 released = *key;
    *key = frame ? key_above(frame) : 0;
    if (frame)
        frame_release(released);
    return *key ? GO_ON : STOP;
}

// Releases the calls on a thread's own stack. Returns whether it may have left other frames.
INLINE bool frames_release_thread(struct cursor *cursor) {
    __u64 key = cursor->thread_top;
    if (key)
        repeat(MAX_CLIMB, release_step, &key);
    bool has_strays = cursor->has_strays || key;
    cursor->thread_top = cursor->has_strays = 0;
    return has_strays;
}

struct sweep {
    __u64 address_space, spilled;
};

static long sweep_slot(__u32 index, struct sweep *sweep) {
    struct frame_slot *slot = frame_slot_at(index);
    if (!slot)
        return STOP;
    sweep->spilled |= slot->spilled;
    // Another process may take the slot meanwhile, so it is cleared only if it has this key.
    __u64 key = slot->frame.owner ^ sweep->address_space;
    if (slot->frame.key == key)
        __sync_val_compare_and_swap(&slot->frame.key, key, 0);
    return GO_ON;
}

static long sweep_spilled(void *map, const __u64 *key, struct frame *frame, struct sweep *sweep) {
    (void)map;
    if ((frame->owner ^ sweep->address_space) == *key)
        frame_release(*key);
    return GO_ON;
}

// Releases every frame of an address space that is gone, by a search of the whole store.
INLINE void frames_release_process(__u64 address_space) {
    struct sweep sweep = {address_space, 0};
    repeat(FRAME_SLOTS, sweep_slot, &sweep);
    if (sweep.spilled)
        spill_each(sweep_spilled, &sweep);
}

#endif
