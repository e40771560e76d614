// Stands in for bpf/calls/platform.h, with frames in ordinary memory and stacks that are arrays.
#ifndef EBPROF_TESTS_OPEN_CALLS_PLATFORM_H
#define EBPROF_TESTS_OPEN_CALLS_PLATFORM_H

#include <string.h>

#include "base/table.h"
#include "bpf/calls/frame.h"

struct spilled_frame {
    __u64 key;
    struct frame frame;
    UT_hash_handle hh;
};

static struct {
    struct frame_slot slots[FRAME_SLOTS];
    unsigned slot_mask; // With fewer bits, more keys collide.
    struct spilled_frame *spill;
    unsigned spill_limit;
} frame_store;

INLINE struct frame_slot *frame_slot_at(__u32 index) {
    return &frame_store.slots[index & frame_store.slot_mask];
}

INLINE struct spilled_frame *spilled_frame_at(__u64 key) {
    struct spilled_frame *spilled;
    HASH_FIND(hh, frame_store.spill, &key, sizeof key, spilled);
    return spilled;
}

INLINE struct frame *spill_find(__u64 key) {
    struct spilled_frame *spilled = spilled_frame_at(key);
    return spilled ? &spilled->frame : NULL;
}

INLINE struct frame *spill_insert(__u64 key) {
    if (HASH_COUNT(frame_store.spill) >= frame_store.spill_limit || spilled_frame_at(key))
        return NULL;
    struct spilled_frame *spilled = calloc(1, sizeof *spilled);
    if (!spilled)
        abort();
    spilled->key = key;
    HASH_ADD(hh, frame_store.spill, key, sizeof key, spilled);
    return &spilled->frame;
}

// The frame is freed, so that the sanitizer sees any later use of it.
INLINE int spill_delete(__u64 key) {
    struct spilled_frame *spilled = spilled_frame_at(key);
    if (!spilled)
        return -1;
    HASH_DEL(frame_store.spill, spilled);
    free(spilled);
    return 0;
}

#define spill_each(visit, context)                                                 \
    for (struct spilled_frame *each = frame_store.spill, *next; each; each = next) \
    next = each->hh.next, visit(NULL, &each->key, &each->frame, context)

INLINE void frame_store_reset(unsigned slots, unsigned spill_limit) {
    table_free(frame_store.spill, free);
    memset(&frame_store, 0, sizeof frame_store);
    frame_store.slot_mask = slots - 1;
    frame_store.spill_limit = spill_limit;
}

enum { TRAMPOLINE = 0x7777000, STACK_BYTES = 1 << 18 };

struct memory {
    __u64 top;
    __u64 words[STACK_BYTES / 8];
};

static struct {
    __u64 clock;
    struct memory *stack, *signal_stack; // Of the code that is running.
    bool verifies_callers;
} machine;

static bool memory_holds(const struct memory *memory, __u64 address) {
    return memory->top - address - 1 < STACK_BYTES;
}

static __u64 *word_at(__u64 address) {
    static __u64 unmapped;
    struct memory *memory =
        memory_holds(machine.stack, address) ? machine.stack : machine.signal_stack;
    return memory_holds(memory, address) ? &memory->words[(memory->top - address - 1) / 8]
                                         : &unmapped;
}

INLINE __u64 saved_return_address(__u64 address) {
    return *word_at(address);
}

INLINE __u64 trampoline_address(void) {
    return TRAMPOLINE;
}

INLINE int on_signal_stack(__u64 address) {
    return memory_holds(machine.signal_stack, address);
}

#define doubt_missed_return(frame) (void)(frame) // No row has return sites here.

INLINE int must_verify_callers(void) {
    return machine.verifies_callers;
}

#define is_python_call(frame) false
#define python_call_is_running(frame, innermost, sp) false

INLINE __u64 correction(__u64 cost_ns) {
    return cost_ns;
}

#endif
