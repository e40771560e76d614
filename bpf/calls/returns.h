// Whether a uretprobe or a return site can see a call's return.
#ifndef EBPROF_BPF_CALLS_RETURNS_H
#define EBPROF_BPF_CALLS_RETURNS_H

#include "bpf/calls/thread.h"

// The kernel nests no more uretprobes than this on one thread, and tells nobody.
enum { MAX_URETPROBE_DEPTH = 64, CALL_TIMED = LOSS_KINDS };

SHARED int report_new_code(__u32 pid) {
    struct process_record *record = bpf_map_lookup_elem(&processes, &pid);
    if (record && !record->change_reported) {
        record->change_reported = 1;
        if (!send_control_event((struct control_event){.kind = CONTROL_NEW_CODE, .pid = pid}))
            record->change_reported = 0;
    }
    return 0;
}

// CALL_TIMED, or the loss to count. Only a session probe can decline a uretprobe.
INLINE __u32 check_uretprobe(const struct thread *thread, const struct probe *probe,
                             int can_decline) {
    const struct task_struct *task = bpf_get_current_task_btf();
    if (task->utask->depth >= MAX_URETPROBE_DEPTH)
        return LOSS_URETPROBE_DEPTH;
    if (probe->flags & PROBE_FORCED)
        return CALL_TIMED;
    if ((probe->flags & PROBE_GUARDED) && code_pages_of(task->mm) != thread->code_pages) {
        report_new_code(thread->pid);
        if (can_decline)
            return LOSS_NEW_CODE;
    }
    if (can_decline && on_signal_stack_of(task, thread->cursor.position))
        return LOSS_SIGNAL_STACK;
    return CALL_TIMED;
}

// Asks user space, once, to move a row to probes on its exits.
SHARED int report_failed_uretprobe(__u32 pid, __u32 index, __u32 loss) {
    struct row *row = row_at(index);
    if (row && loss != LOSS_NEW_CODE && !row->uretprobe_failed) {
        row->uretprobe_failed = 1;
        if (!send_control_event((struct control_event){
                .kind = CONTROL_URETPROBE_FAILED, .pid = pid, .detail = index}))
            row->uretprobe_failed = 0;
    }
    return 0;
}

// The return_site_state of the address to which a call will return. Asks for a probe if it has
// none.
SHARED int state_of_return_site(struct thread *thread, __u32 row, __u32 identity,
                                __u64 return_address) {
    if (!thread)
        return RETURN_SITE_REQUESTED;
    struct return_site_key key = {(__s64)(return_address - thread->cursor.ip), identity};
    __u32 *state = bpf_map_lookup_elem(&return_sites, &key);
    if (state)
        return (int)*state;
    if (find_or_add(&return_sites, &key) &&
        !send_control_event((struct control_event){
            CONTROL_RETURN_SITE, thread->pid, 0, row, return_address, {key}}))
        bpf_map_delete_elem(&return_sites, &key);
    return RETURN_SITE_REQUESTED;
}

#endif
