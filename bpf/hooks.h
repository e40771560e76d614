// Whether a return goes through the kernel's trampoline, and what else can see it.
#ifndef EBPROF_BPF_HOOKS_H
#define EBPROF_BPF_HOOKS_H

#include "bpf/thread.h"

// The kernel hooks no more returns than this on one thread, and tells nobody.
enum { MAX_URETPROBE_DEPTH = 64, CALL_TIMED = LOSS_KINDS };

// Every mapping of new code changes this count, so no probe on the loader is needed to notice one.
INLINE int has_new_code(const struct thread *thread, const struct task_struct *task) {
    const struct mm_struct *mm = task->mm;
    __u64 uprobe_pages = mm->uprobes_state.xol_area->vaddr ? 1 : 0;
    return mm->exec_vm - uprobe_pages != thread->code_pages;
}

SHARED int report_new_code(__u32 pid) {
    struct process_record *record = bpf_map_lookup_elem(&processes, &pid);
    if (record && !record->change_reported) {
        record->change_reported = 1;
        send_control_event(CONTROL_NEW_CODE, pid, 0);
    }
    return 0;
}

// CALL_TIMED, or the loss to count. Only a session probe can decline a hook.
INLINE __u32 check_uretprobe(const struct thread *thread, const struct probe *probe,
                             int can_decline) {
    const struct task_struct *task = bpf_get_current_task_btf();
    if (task->utask->depth >= MAX_URETPROBE_DEPTH)
        return LOSS_URETPROBE_DEPTH;
    if (probe->flags & PROBE_FORCED)
        return CALL_TIMED;
    if ((probe->flags & PROBE_GUARDED) && has_new_code(thread, task)) {
        report_new_code(thread->pid);
        if (can_decline)
            return LOSS_NEW_CODE;
    }
    if (can_decline && thread->cursor.position - task->sas_ss_sp < task->sas_ss_size)
        return LOSS_SIGNAL_STACK;
    return CALL_TIMED;
}

// Asks user space, once, to move a row to probes on its exits.
SHARED int report_failed_uretprobe(__u32 pid, __u32 index, __u32 loss) {
    struct row *row = row_at(index);
    if (row && loss != LOSS_NEW_CODE && !row->uretprobe_failed) {
        row->uretprobe_failed = 1;
        send_control_event(CONTROL_URETPROBE_FAILED, pid, index);
    }
    return 0;
}

// The return_site_state of the place to which a call will return. Asks for a probe if it has none.
SHARED int state_of_return_site(struct thread *thread, __u32 row, __u32 identity,
                                __u64 return_address) {
    if (!thread)
        return RETURN_SITE_REQUESTED;
    struct return_site_key key = {(__s64)(return_address - thread->cursor.ip), identity};
    __u32 *state = bpf_map_lookup_elem(&return_sites, &key);
    if (state)
        return (int)*state;
    struct control_event *control_event =
        find_or_add(&return_sites, &key)
            ? bpf_ringbuf_reserve(&control_events, sizeof *control_event, 0)
            : 0;
    if (control_event) {
        *control_event =
            (struct control_event){CONTROL_LANDING, thread->pid, 0, row, return_address, {key}};
        bpf_ringbuf_submit(control_event, 0);
    }
    return RETURN_SITE_REQUESTED;
}

#endif
