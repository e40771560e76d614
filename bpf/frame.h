// Open calls, and where they are kept. This is plain C, so that tests can run it without a kernel.
//
// A frame is found by its stack and its place on that stack, never by thread or by order, because
// fibers and goroutines return on other threads and unwound calls never return at all.
#ifndef EBPROF_BPF_FRAME_H
#define EBPROF_BPF_FRAME_H

#include "bpf/wire/core.h"
#include "bpf/wire/heap.h"

#ifdef __bpf__
#define INLINE static inline __attribute__((always_inline))
// The verifier checks a global function once, not once for each caller. In return, its pointer
// arguments may be null, and its result is a number.
#define SHARED __attribute__((noinline))
#else
#define INLINE static inline
#define SHARED static inline
#endif

enum { FRAME_SLOTS = 4096 };

enum frame_flag {
    FRAME_COUNTED = 1 << 0, // Its entry is in the row's figures.
    FRAME_CALLEE = 1 << 1,  // Its time is not its caller's self time.
    FRAME_HOT = 1 << 2,     // The row is busy enough for figures of this CPU's own.
    FRAME_PART = 1 << 3,
    FRAME_GO = 1 << 4,
    FRAME_NODE = 1 << 5,    // `node` is its own, not its caller's.
    FRAME_UNTIMED = 1 << 6, // Counted as such, for the reason in `loss`, until an exit is seen.

    // Only on the first of the frames that tail calls have put at one place.
    FRAME_URETPROBE = 1 << 7,
    FRAME_TAILED = 1 << 8,
    FRAME_BLIND = 1 << 9, // The tail jump's target is unknown.
    FRAME_LOOPING = 1 << 10,
    FRAME_JUMPING = 1 << 12,      // It has yet to arrive where a direct tail jump goes.
    FRAME_PLACEHOLDER = 1 << 11,  // It only carries FRAME_LOOPING.
    FRAME_CALL_WATCHED = 1 << 13, // A new call from the same place would pass an EDGE_CALL.
};

struct frame {
    __u64 key;
    __u64 parent;   // A key, or 0.
    __u64 position; // SP at entry; in Go, measured from the top of the stack, which moves.
    __u64 start;
    __u64 callees_ns;
    __u64 cost_ns;      // Of the probes that were hit beneath it.
    __u64 recursive_ns; // Already in the row's total, from inner calls of the same row.
    __u64 outer_rows;   // A Bloom filter of its callers' rows.
    __u64 outer_call;   // The key of the nearest of them with the same row, or 0.
    __u64 return_address;
    __u64 entry_ip;
    __u64 jump_target; // With FRAME_BLIND or FRAME_JUMPING; 0 if it is not known.
    __u32 row, heap_row;
    __u32 tid, epoch;
    __u32 bias_ns;
    __u16 flags;
    __u16 tail_calls; // How many more frames share its position.

    // Set only when the setting that needs them is on.
    __u64 groups, outer_groups;
    __u64 node;
    __u64 value;
    __u64 off_cpu_ns, switches;
    __u64 arguments[REGISTER_ARGUMENTS];
    struct heap_frame heap;
    __u16 category;
    __u8 depth;
    __u8 loss;
};

// A frame goes in the slot that its key picks, or into a hash table if that is taken.
struct frame_slot {
    __u64 spilled;
    struct frame frame;
};

// The platform provides these.
INLINE struct frame_slot *frame_slot_at(__u32 index);
INLINE struct frame *spill_find(__u64 key);
INLINE struct frame *spill_insert(__u64 key);
INLINE int spill_delete(__u64 key); // 0 if it was there.

INLINE __u64 mix(__u64 seed, __u64 value) {
    __u64 mixed = (seed ^ value) * 0xbf58476d1ce4e5b9ULL;
    mixed = (mixed ^ mixed >> 29) * 0x94d049bb133111ebULL;
    return mixed ^ mixed >> 32;
}

// Never 0.
INLINE __u64 frame_key(__u64 stack, __u64 position) {
    return mix(stack, position) | 1ULL << 63;
}

INLINE struct frame *frame_find(__u64 key) {
    struct frame_slot *slot = frame_slot_at(key % FRAME_SLOTS);
    if (!slot || !key)
        return 0;
    if (slot->frame.key == key)
        return &slot->frame;
    return slot->spilled ? spill_find(key) : 0;
}

// For a key that is not in use. All but the key is left for the caller to set.
INLINE struct frame *frame_claim(__u64 key) {
    struct frame_slot *slot = frame_slot_at(key % FRAME_SLOTS);
    if (!slot)
        return 0;
    if (__sync_val_compare_and_swap(&slot->frame.key, 0, key) == 0)
        return &slot->frame;
    struct frame *frame = spill_insert(key);
    if (frame) {
        frame->key = key;
        __sync_fetch_and_add(&slot->spilled, 1);
    }
    return frame;
}

INLINE void frame_release(__u64 key) {
    struct frame_slot *slot = frame_slot_at(key % FRAME_SLOTS);
    if (!slot)
        return;
    __asm__ volatile("" ::: "memory"); // Another CPU may take the slot at once.
    if (slot->frame.key == key)
        slot->frame.key = 0;
    else if (spill_delete(key) == 0)
        __sync_fetch_and_add(&slot->spilled, -1);
}

// A parent that began after its child is a later call in the same place.
INLINE struct frame *frame_parent(const struct frame *frame) {
    if (!frame->parent)
        return 0;
    struct frame *parent = frame_find(frame->parent);
    return parent && parent->start <= frame->start ? parent : 0;
}

#endif
