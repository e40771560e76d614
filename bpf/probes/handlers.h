// What happens at a call's entry, at its tail jumps and at its exit.
#ifndef EBPROF_BPF_PROBES_HANDLERS_H
#define EBPROF_BPF_PROBES_HANDLERS_H

#include "bpf/calls/returns.h"
#include "bpf/calls/untimed.h"
#include "bpf/feature/heap/heap.h"
#include "bpf/feature/latency/spans.h"

// Longer than this cannot be a function's own call to its .part clone, which is the same call.
enum { PART_CALLER_BYTES = 1024 };

// ---- Entries

INLINE int is_counting(const struct thread *thread, const struct row *row) {
    return row->enabled_at != ROW_DISABLED &&
           (counts_thread(thread) || (row->flags & ROW_CALIBRATION));
}

// A function that hands over to its own clone, or a destructor to another of its forms, has not
// been called again.
INLINE int continues_caller(const struct thread *thread, const struct probe *probe,
                            const struct frame *parent, int by_tail_jump) {
    if (!parent || parent->row != probe->row || (parent->flags & FRAME_PART) ||
        parent->entry_ip == thread->cursor.ip)
        return 0;
    if ((probe->flags & PROBE_MAY_CONTINUE) == PROBE_DESTRUCTOR)
        return parent->arguments[0] == thread->registers.arguments[0];
    if (by_tail_jump)
        return 1;
    return (probe->flags & PROBE_PART) &&
           return_address_here(&thread->cursor) - parent->entry_ip < PART_CALLER_BYTES;
}

// Counts an entry, and returns the flags for its frame.
INLINE __u16 count_entry(struct thread *thread, __u32 index, struct row *row, __u32 epoch) {
    if (settings.span_count)
        pass_span_edges(thread, row);
    if (row->flags & ROW_MARK)
        send_event(thread, EVENT_MARK, index, bpf_ktime_get_ns(), heap_live_bytes());
    struct counters *counts = counters_of(index, epoch);
    if (!counts || !(row->flags & ROW_TIMED))
        return 0;
    if (is_warming_up(thread, row, counts))
        return FRAME_CALLEE;
    __sync_fetch_and_add(&counts->entries, 1);
    if (row->flags & ROW_TELLS_START)
        send_event(thread, EVENT_CALL_START, index, bpf_ktime_get_ns(), 0);
    return FRAME_COUNTED | FRAME_CALLEE | (counts->entries > HOT_ENTRIES ? FRAME_HOT : 0);
}

INLINE __u32 enabled_heap_row(const struct probe *probe) {
    struct row *row = settings.heap && probe->heap_row ? row_at(probe->heap_row) : 0;
    return row && row->enabled_at != ROW_DISABLED ? probe->heap_row : NO_ROW;
}

// Sets what the settings ask for in a new frame.
SHARED int prepare_extras(struct thread *thread, struct frame *frame) {
    struct row *row = thread && frame ? row_at(frame->row) : 0;
    if (!row)
        return 0;
    const struct frame *parent = frame_find(frame->parent);
    int counted = frame->flags & FRAME_COUNTED,
        same_epoch = parent && parent->epoch == frame->epoch;
    if (settings.group_count) {
        frame->outer_groups = same_epoch ? parent->outer_groups | parent->groups : 0;
        frame->groups = counted ? row->groups : 0;
    }
    if (settings.tree) {
        frame->node = same_epoch ? parent->node : 0;
        frame->depth = same_epoch ? parent->depth : 0;
        if (counted)
            join_tree(frame);
    }
    warmup_frame_opened(thread, row, frame);
    overlap_begin(row, frame);
    if (settings.fetch_args && counted)
        read_fetch_args(thread, frame, FETCH_FOR_BY, 0);
    if (settings.slow_ns)
        prepare_slow_call(thread, frame);
    if (settings.heap)
        heap_frame_opened(thread, frame, parent);
    read_clock(thread, frame);
    return 0;
}

// Sources alone are worth a shorter way.
INLINE int has_more_than_sources(void) {
    return must_verify_callers() || settings.slow_ns || settings.causes || settings.has_root;
}

INLINE int has_extras(void) {
    return has_more_than_sources() || settings.fetch_args;
}

SHARED int note_way_out(struct thread *thread, const struct probe *probe, struct frame *first) {
    if (!thread || !probe || !first)
        return 0;
    // With no exits of its own, a tail callee's return is as little seen as its first caller's.
    const struct row *row = first->flags & FRAME_UNTIMED ? row_at(probe->row) : 0;
    if (row && (row->flags & ROW_AT_SITES))
        set_untimed(first, first->loss, 1);
    first->flags &= ~(FRAME_MAY_JUMP | FRAME_AT_SITES);
    if (!(probe->flags & PROBE_LEARNS) || (first->flags & FRAME_URETPROBE))
        return 0;
    int state = note_caller(thread, probe, first->return_address);
    if (state == RETURN_SITE_REQUESTED)
        set_untimed(first, LOSS_NEW_CALLER, 1);
    first->flags |= (probe->flags & PROBE_MAY_JUMP ? FRAME_MAY_JUMP : 0) |
                    (state == RETURN_SITE_WATCHED ? FRAME_AT_SITES : 0);
    return 0;
}

// At an entry where there is a frame: whether its call has come here by a jump that has no probe.
SHARED int jumped_unseen(struct thread *thread, struct frame *first) {
    if (!thread || !first || (first->flags & (FRAME_MAY_JUMP | FRAME_LOOPING)) != FRAME_MAY_JUMP ||
        return_address_here(&thread->cursor) != first->return_address)
        return 0;
    if (is_surely_open(first))
        return 1;
    // It may have caught an exception and jumped, or another function be called from the same
    // place.
    if ((first->flags & FRAME_AT_SITES) && (first->flags & FRAME_MET_UNWINDER) &&
        first->entry_ip != thread->cursor.ip)
        set_untimed(first, LOSS_RETURNED_OR_UNWOUND, 1);
    return 0;
}

INLINE int may_jump_unseen(const struct frame *first) {
    return (first->flags & FRAME_URETPROBE) ||
           ((first->flags & FRAME_MAY_JUMP) && (first->flags & FRAME_AT_SITES));
}

// Opens a frame at the cursor. Returns CALL_TIMED, or the reason why it could not.
INLINE __u32 open_frame(struct thread *thread, const struct probe *probe, struct frame *first,
                        const struct frame *above, struct frame *parent, __u16 flags,
                        __u32 heap_row, __u32 epoch) {
    struct cursor *cursor = &thread->cursor;
    if (first && first->tail_calls >= MAX_TAIL_CALLS)
        return LOSS_TAIL_CHAIN;
    struct frame *frame = open_calls_push(cursor, first, above, parent, probe->row);
    if (!frame)
        return LOSS_FRAMES_FULL;
    frame->heap_row = heap_row;
    frame->epoch = epoch;
    if (probe->flags & PROBE_DESTRUCTOR)
        frame->arguments[0] = thread->registers.arguments[0];
    frame->bias_ns = probe->flags & PROBE_URETPROBE ? cost_of(probe)->uretprobe_bias_ns
                                                    : cost_of(probe)->bias_ns;
    frame->flags = flags | (probe->flags & PROBE_PART ? FRAME_PART : 0);
    if (probe->flags & PROBE_URETPROBE) {
        (first ? first : frame)->flags |= FRAME_URETPROBE;
        frame->return_address = 0;
    } else {
        frame->return_address = return_address_here(&thread->cursor);
    }
    if (first || (probe->flags & PROBE_LEARNS))
        note_way_out(thread, probe, first ? first : frame);
    if (ARCH_HAS_LINK_REGISTER && !may_jump_unseen(first ? first : frame))
        frame->link_offset = probe->link_offset;
    if (has_more_than_sources())
        prepare_extras(thread, frame);
    else if (settings.fetch_args && (flags & FRAME_COUNTED))
        read_fetch_args(thread, frame, FETCH_FOR_BY, 0);
    __u64 work_ns = take_cost(thread, 0, probe->row);
    if (parent)
        parent->cost_ns += work_ns;
    frame->start = bpf_ktime_get_ns();
    return CALL_TIMED;
}

// Handles the entry at the cursor, and charges the hit to the caller. Returns whether a
// uretprobe is now wanted.
SHARED int enter_call(struct thread *thread, const struct probe *probe, int can_decline) {
    struct row *row = thread && probe ? row_at(probe->row) : 0;
    if (!row)
        return 0;
    struct cursor *cursor = &thread->cursor;
    struct frame *first = frame_find(key_here(cursor));
    int arrival = !first ? ARRIVED_BY_CALL
                  : jumped_unseen(thread, first)
                      ? ARRIVED_BY_TAIL_JUMP
                      : open_calls_arrive(cursor, first, probe->flags, row->enabled_at);
    if (arrival != ARRIVED_BY_TAIL_JUMP)
        first = 0;
    struct frame *above = open_calls_innermost(cursor), *parent = caller_across_cgo(thread, above);
    __u32 epoch = control.epoch, heap_row = NO_ROW;
    __u16 flags = 0;
    note_skipped_loop(thread, parent);
    if (arrival != ARRIVED_BY_LOOP) {
        if (is_counting(thread, row) && !continues_caller(thread, probe, parent, first != 0))
            flags = count_entry(thread, probe->row, row, epoch);
        heap_row = enabled_heap_row(probe);
    }
    __u64 cost_ns = take_cost(thread, cost_of(probe)->hit_ns, probe->row);
    if (parent) {
        parent->cost_ns += cost_ns;
        note_nesting(row, parent);
    }

    // A clone that continues a call still needs a frame: to see the return of a tail jump to it,
    // and so that its own recursive calls count.
    int continues = arrival != ARRIVED_BY_LOOP && parent && parent->row == probe->row;
    if (!flags && !heap_row && !continues)
        return 0;
    int uretprobe =
        (probe->flags & PROBE_URETPROBE) && !(first && (first->flags & FRAME_URETPROBE));
    __u32 outcome = uretprobe ? check_uretprobe(thread->cursor.position, probe->flags, can_decline)
                              : CALL_TIMED;
    if (probe->flags & PROBE_NO_RETURN)
        outcome = LOSS_NO_EXITS;
    else if (outcome == CALL_TIMED)
        outcome = open_frame(thread, probe, first, above, parent, flags, heap_row, epoch);
    else
        report_failed_uretprobe(thread->pid, probe->row);
    if (outcome == CALL_TIMED)
        return uretprobe;
    if (flags & FRAME_COUNTED)
        count_untimed(probe->row, epoch, outcome, 1);
    if (heap_row) {
        count_untimed(heap_row, epoch, outcome, 1);
        heap_enter_blind(thread, heap_row);
    }
    return 0;
}

// ---- Tail jumps

// Handles a tail jump of the call at the cursor.
SHARED int jump_to_tail(struct thread *thread, const struct probe *probe, int blind) {
    struct frame *first = thread && probe ? frame_find(key_here(&thread->cursor)) : 0;
    if (!first || (first->flags & FRAME_URETPROBE))
        return 0;
    // Calls that are not probed pass here too, and may find the frame of one that was unwound.
    if (!returns_to(first, return_address_here(&thread->cursor)))
        return 0;
    struct frame *last =
        ARCH_HAS_LINK_REGISTER ? frame_find(tail_key(first->key, first->tail_calls)) : 0;
    if (last)
        last->link_offset = 0;
    first->flags =
        (first->flags & ~FRAME_LOOPING) | FRAME_TAILED | (blind ? FRAME_BLIND : FRAME_JUMPING);
    first->jump_target = thread->jump_target;
    if (blind && !(first->flags & FRAME_AT_SITES)) {
        int state =
            state_of_return_site(thread, probe->row, probe->identity, first->return_address);
        if (state == RETURN_SITE_REQUESTED)
            set_untimed(first, LOSS_UNKNOWN_TAIL_CALL, 1);
        else if (state == RETURN_SITE_AND_CALL_WATCHED)
            first->flags |= FRAME_CALL_WATCHED;
    }
    return 0;
}

// ---- Exits

// Counts the thread's `timing` wherever the settings ask for more than the histogram.
SHARED int count_extras(struct thread *thread, struct frame *frame) {
    struct row *row = thread && frame ? row_at(frame->row) : 0;
    if (!row)
        return 0;
    if (settings.shares)
        count_share(thread, frame);
    if (settings.group_count)
        count_groups(thread, frame);
    if (settings.tree)
        count_in_tree(thread, frame);
    if (is_wanted_as_slow(row, thread->timing.duration_ns))
        send_slow_call(thread, frame);
    return 0;
}

INLINE void count_stepped_return(const struct frame *frame) {
    struct counters *counts = counters_of(frame->row, frame->epoch);
    if (counts)
        __sync_fetch_and_add(&counts->stepped_returns, 1);
}

// Ends one frame. `cost_ns` is charged to its caller.
SHARED int close_frame(struct thread *thread, struct frame *frame, __u64 cost_ns) {
    struct row *row = thread && frame ? row_at(frame->row) : 0;
    if (!row)
        return 0;
    warmup_frame_closed(row, frame);
    // A frame from before its probes were last put in may belong to an earlier call.
    if (frame->start < row->enabled_at || frame->epoch != control.epoch ||
        (frame->flags & FRAME_PLACEHOLDER))
        frame->flags &= ~FRAME_COUNTED;
    thread->timing = open_calls_finish(&thread->cursor, frame);
    if (frame->flags & FRAME_COUNTED) {
        if (settings.fetch_args && (frame->flags & FRAME_READS_RESULT))
            read_fetch_args(thread, frame, FETCH_FOR_BY, 1);
        if (settings.causes)
            settle_causes(thread, frame);
        if (count_call(thread, frame, frame->row) && (has_more_than_sources() || settings.shares))
            count_extras(thread, frame);
        if (thread->is_stepped)
            count_stepped_return(frame);
        if (row->flags & ROW_TELLS_END)
            send_event(thread, EVENT_CALL_END, frame->row, frame->start, 0);
    }
    drop_call_text(frame);
    if (settings.heap && frame->heap_row)
        heap_return(thread, frame);
    open_calls_pop(&thread->cursor, frame, take_cost(thread, cost_ns, frame->row));
    return 0;
}

struct tail_chain {
    struct thread *thread;
    __u64 first_key;
    __u32 tail_calls;
};

static long close_step(__u32 round, struct tail_chain *chain) {
    close_frame(chain->thread, frame_find(tail_key(chain->first_key, chain->tail_calls - round)),
                0);
    return GO_ON;
}

SHARED int close_tail_callees(struct thread *thread, struct frame *first) {
    if (!thread || !first)
        return 0;
    struct tail_chain chain = {thread, first->key, first->tail_calls};
    repeat(chain.tail_calls, close_step, &chain);
    return 0;
}

// Ends the calls at the cursor, `first` among them.
INLINE void leave_call(struct thread *thread, struct frame *first, __u64 cost_ns) {
    thread->paying_row = first->row;
    // An exit may come before the register has been restored.
    if (ARCH_HAS_LINK_REGISTER && first->return_address)
        thread->cursor.link = first->return_address;
    open_calls_unwind_to(&thread->cursor, first);
    if (first->flags & FRAME_UNTIMED)
        set_untimed(first, 0, -1);
    if (settings.slow_ns)
        take_slow_stack(thread, first);
    if (first->tail_calls)
        close_tail_callees(thread, first);
    close_frame(thread, first, cost_ns);
}

// Handles a probe on an exit. `return_address` is given where other functions pass too, and is 0
// elsewhere; with `tailed`, only a call that has jumped can end. Returns whether one did.
SHARED int pass_exit(struct thread *thread, __u64 return_address, int tailed, __u64 cost_ns) {
    struct frame *first = thread ? frame_find(key_here(&thread->cursor)) : 0;
    if (!first)
        return 0;
    if (first->flags & FRAME_PLACEHOLDER) {
        frame_release(first->key);
        return 0;
    }
    // Its jump had no probe if that was made while its returns were seen at their sites.
    int has_jumped =
        (first->flags & FRAME_TAILED) || ((first->flags & FRAME_AT_SITES) && is_surely_open(first));
    if (return_address && ((tailed && !has_jumped) || first->return_address != return_address))
        return 0;
    leave_call(thread, first, cost_ns);
    return 1;
}

// Handles a probe after a call. Returns whether a call has ended.
SHARED int pass_return_site(struct thread *thread, const struct probe *probe) {
    struct frame *first = thread && probe ? frame_find(key_here(&thread->cursor)) : 0;
    if (!first || (first->flags & FRAME_PLACEHOLDER) ||
        first->return_address != thread->cursor.ip - probe->return_site_bytes)
        return 0;
    if (!(probe->flags & PROBE_SURE_SITE) && !is_surely_open(first)) {
        // A catch block may jump here too, but its own calls overwrite the word.
        if (return_address_here(&thread->cursor) != first->return_address)
            return 0;
        if (!(first->flags & FRAME_TAILED)) {
            if (first->flags & FRAME_AT_SITES)
                set_untimed(first, LOSS_RETURNED_OR_UNWOUND, 1);
            return 0;
        }
    }
    leave_call(thread, first, cost_of(probe)->hit_ns);
    return 1;
}

// Charges a hit that neither began nor ended a call to the call in which it happened.
SHARED int charge_innermost(struct thread *thread, __u64 cost_ns) {
    if (!thread)
        return 0;
    struct frame *frame = innermost_call(thread);
    cost_ns = take_cost(thread, cost_ns, NO_ROW);
    if (frame)
        frame->cost_ns += cost_ns;
    return 0;
}

#endif
