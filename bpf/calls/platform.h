// What frame_store.h and open_calls.h need of the kernel: maps, stacks and settings.
#ifndef EBPROF_BPF_CALLS_PLATFORM_H
#define EBPROF_BPF_CALLS_PLATFORM_H

#include "bpf/calls/frame.h"
#include "bpf/state/maps.h"
#include "bpf/wire/python.h"

ARRAY_MAP(frame_slots, struct frame_slot, FRAME_SLOTS, 0);
HASH_MAP(spilled_frames, __u64, struct frame, 1 << 18);

#define frame_slot_at(index) bpf_map_lookup_elem(&frame_slots, &(__u32){index})
#define spill_find(key) bpf_map_lookup_elem(&spilled_frames, &(__u64){key})
#define spill_insert(key) find_or_add(&spilled_frames, &(__u64){key})
#define spill_delete(key) ((int)bpf_map_delete_elem(&spilled_frames, &(__u64){key}))
#define spill_each(visit, context) bpf_for_each_map_elem(&spilled_frames, visit, context, 0)
#define saved_return_address(slot) without_signature(user_word(slot))
#define on_signal_stack(address) on_signal_stack_of(bpf_get_current_task_btf(), address)

// The cost that is taken out of times.
INLINE __u64 correction(__u64 cost_ns) {
    return settings.raw ? 0 : cost_ns;
}

INLINE int skips_loops(void) {
    return settings.warmup && settings.has_root;
}

// An unwound call that is mistaken for a caller does no harm to times, since its sums go on to the
// true caller. It would put calls on wrong paths, though, and hide allocations.
INLINE int must_verify_callers(void) {
    return settings.tree || settings.heap || settings.group_count || skips_loops();
}

SHARED int count_untimed(__u32 row, __u32 epoch, __u32 loss, __s64 change) {
    struct counters *counts = counters_of(row, epoch);
    __u64 bounded = loss;
    barrier_var(bounded);
    if (counts && epoch == control.epoch && bounded < LOSS_KINDS) {
        __sync_fetch_and_add(&counts->untimed, change);
        __sync_fetch_and_add(&losses[bounded], change);
    }
    return 0;
}

// When a row goes back from its return sites to its exits, a thread that is held up between the two
// passes neither's probe. So such a call is not known to have been unwound.
INLINE void doubt_missed_return(struct frame *frame) {
    __u32 telling = FRAME_COUNTED | FRAME_AT_SITES | FRAME_UNTIMED | FRAME_MET_UNWINDER;
    if ((frame->flags & telling) != (FRAME_COUNTED | FRAME_AT_SITES) || frame->heap_row)
        return;
    const struct row *row = row_at(frame->row);
    if (!row || (row->flags & ROW_AT_SITES))
        return;
    frame->flags |= FRAME_UNTIMED;
    frame->loss = LOSS_RETURNED_OR_UNWOUND;
    count_untimed(frame->row, frame->epoch, frame->loss, 1);
}

// ---- Python calls

enum { MAX_PYTHON_DEPTH = 1 << 16 };

INLINE bool is_python_call(const struct frame *frame) {
    return settings.python && (frame->flags & FRAME_PYTHON_CALL);
}

struct python_search {
    __u64 frame;
    const struct python_call *call;
};

static long python_search_step(__u32 round, struct python_search *search) {
    (void)round;
    if (!search->frame || search->frame == search->call->frame)
        return STOP;
    search->frame = user_word(search->frame + search->call->previous_offset);
    return GO_ON;
}

// Whether the interpreter's stack still has the call. Another may have taken its address.
INLINE bool python_call_is_running(const struct frame *frame, __u64 innermost, __u64 sp) {
    if (innermost == PYTHON_FRAME_UNKNOWN)
        return frame->position >= sp;
    const struct python_call *call = &frame->python;
    struct python_search search = {innermost, call};
    if (innermost != call->frame)
        repeat(MAX_PYTHON_DEPTH, python_search_step, &search);
    return search.frame == call->frame &&
           (user_word(call->frame + call->code_offset) & ~PYTHON_REFERENCE_TAGS) == call->code;
}

#endif
