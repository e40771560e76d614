// Whether a uretprobe or a return site can see a call's return.
#ifndef EBPROF_BPF_CALLS_RETURNS_H
#define EBPROF_BPF_CALLS_RETURNS_H

#include "bpf/calls/cgo.h"
#include "bpf/calls/untimed.h"

// The kernel nests no more uretprobes than this on one thread, and tells nobody.
enum { MAX_URETPROBE_DEPTH = 64, CALL_TIMED = LOSS_KINDS };

// CALL_TIMED, or the loss to count. Only a session probe can decline a uretprobe.
// Not inlined, for the same reason as on_own_stack().
SHARED __u32 check_uretprobe(__u64 position, __u32 probe_flags, int can_decline) {
    const struct task_struct *task = bpf_get_current_task_btf();
    if (task->utask->depth >= MAX_URETPROBE_DEPTH)
        return LOSS_URETPROBE_DEPTH;
    return can_decline && !(probe_flags & PROBE_FORCED) && on_signal_stack_of(task, position)
               ? LOSS_SIGNAL_STACK
               : CALL_TIMED;
}

// Asks user space, once, to move a row to probes on its exits.
SHARED int report_failed_uretprobe(__u32 pid, __u32 index) {
    struct row *row = row_at(index);
    if (row && !row->uretprobe_failed) {
        row->uretprobe_failed = 1;
        if (!send_control_event((struct control_event){
                .kind = CONTROL_URETPROBE_FAILED, .pid = pid, .detail = index}))
            row->uretprobe_failed = 0;
    }
    return 0;
}

// The return_site_state of the address to which a tail jump's call will return. Asks for a probe if
// it has none.
SHARED int state_of_return_site(struct thread *thread, __u32 row, __u32 identity,
                                __u64 return_address) {
    if (!thread)
        return RETURN_SITE_REQUESTED;
    struct return_site_key key = {(__s64)(return_address - thread->cursor.ip), identity};
    struct return_site *site = bpf_map_lookup_elem(&return_sites, &key);
    if (site)
        return (int)site->state;
    if (find_or_add(&return_sites, &key) &&
        !send_control_event((struct control_event){
            CONTROL_RETURN_SITE, thread->pid, 0, row, return_address, {key}}))
        bpf_map_delete_elem(&return_sites, &key);
    return RETURN_SITE_REQUESTED;
}

// A dispatcher calls many functions from one place, which some other one may have had probed.
INLINE int is_watched_for_all(struct return_site_key key) {
    struct return_site_key site = {0,
                                   IDENTITY_OF_POINTER_CALL | (__u32)(key.identity + key.distance)};
    return key.distance == (__s32)key.distance && bpf_map_lookup_elem(&return_sites, &site);
}

// Notes where the call that has just entered will return. Returns the return_site_state of that
// address, which is RETURN_SITE_SEEN unless the row relies on it.
//
// User space sets ROW_AT_SITES before it reads the callers, and this adds a caller before it reads
// the flag. So each is either among those that get a probe, or is known to lack one.
SHARED int note_caller(struct thread *thread, const struct probe *probe, __u64 return_address) {
    struct row *row = thread && probe ? row_at(probe->row) : 0;
    if (!row)
        return RETURN_SITE_SEEN;
    struct return_site_key key = {(__s64)(return_address - thread->cursor.ip),
                                  probe->identity | IDENTITY_OF_ENTRY};
    struct return_site *site = bpf_map_lookup_elem(&return_sites, &key);
    if (!site) {
        site = find_or_add(&return_sites, &key);
        barrier_after_update();
        if (!site)
            row->lost_a_caller = 1;
        else if (!(*(volatile __u32 *)&row->flags & ROW_AT_SITES))
            site->state = RETURN_SITE_SEEN;
        if (site && (row->flags & ROW_AT_SITES))
            send_control_event((struct control_event){.kind = CONTROL_NEW_CALLER});
    }
    if (site && is_sampled(thread))
        site->calls++;
    int state = site ? (int)site->state : RETURN_SITE_REQUESTED;
    return !(row->flags & ROW_AT_SITES) ||
                   (state == RETURN_SITE_REQUESTED && is_watched_for_all(key))
               ? RETURN_SITE_SEEN
               : state;
}

// ---- Unwinding

static long unwinder_step(__u32 round, __u64 *key) {
    (void)round;
    struct frame *frame = frame_find(*key);
    if (!frame || (frame->flags & FRAME_MET_UNWINDER))
        return STOP;
    frame->flags |= FRAME_MET_UNWINDER;
    struct row *row = row_at(frame->row);
    if (row && !row->met_unwinder)
        row->met_unwinder = 1;
    *key = frame->parent;
    return GO_ON;
}

// Go makes a fault look like a call from where it was, which may be on the way to a return site.
SHARED int pass_fault(struct thread *thread) {
    if (!thread)
        return 0;
    struct frame *first =
        frame_find(frame_key(thread->cursor.stack, thread->cursor.position + ARCH_GO_FAULT_BYTES));
    if (first && (first->flags & FRAME_AT_SITES))
        set_untimed(first, LOSS_RETURNED_OR_UNWOUND, 1);
    return 0;
}

// At a throw, a panic or a longjmp, any of the open calls may be about to end unseen.
SHARED int pass_unwinder(struct thread *thread) {
    const struct frame *top = thread ? innermost_call(thread) : 0;
    __u64 key = top ? top->key : 0;
    repeat(MAX_CLIMB, unwinder_step, &key);
    return 0;
}

// Whether the call cannot have ended unseen.
INLINE int is_surely_open(const struct frame *first) {
    const struct row *row = control.knows_unwinders ? row_at(first->row) : 0;
    return row && first->start >= row->enabled_at &&
           !(first->flags & (FRAME_UNTIMED | FRAME_PLACEHOLDER | FRAME_MET_UNWINDER));
}

#endif
