// Performs a probed `ret`, where the kernel lets a program write registers. It then skips the step.
#ifndef EBPROF_BPF_PROBES_PERFORM_RETURN_H
#define EBPROF_BPF_PROBES_PERFORM_RETURN_H

#include "bpf/calls/thread.h"

enum { MAX_CONSUMERS = 16 };

struct consumer_search {
    const struct list_head *head, *node;
    const struct bpf_uprobe *own;
};

// Whether a consumer is a BPF link that is filtered to another process.
INLINE bool is_for_another_process(const struct bpf_uprobe *other, const struct bpf_uprobe *own) {
    if (BPF_CORE_READ(other, consumer.handler) != BPF_CORE_READ(own, consumer.handler))
        return false;
    int process = BPF_CORE_READ(other, link, task, tgid);
    return process && process != bpf_get_current_task_btf()->tgid;
}

// Stops short of the list's head at a consumer that may run for this hit.
static long consumer_step(__u32 round, struct consumer_search *search) {
    (void)round;
    const struct list_head *node = search->node;
    const struct bpf_uprobe *other =
        (const void *)((const char *)node -
                       bpf_core_field_offset(struct bpf_uprobe, consumer.cons_node));
    if (node == search->head ||
        (other != search->own && !is_for_another_process(other, search->own)))
        return STOP;
    search->node = BPF_CORE_READ(node, next);
    return GO_ON;
}

// Whether the kernel's own record says that this hit is of a plain `ret` at `ip`, and that no other
// consumer acts on it. One that did, be it another tool or a link that this one replaces, would see
// the caller's registers; and a uretprobe of its would overwrite a word of the caller's stack.
INLINE bool is_alone_at_return(__u64 ip) {
    const struct bpf_uprobe_multi_run_ctx *run = 0;
    const struct uprobe *uprobe = 0;
    if (!bpf_core_field_exists(run->uprobe) || !bpf_core_field_exists(struct bpf_uprobe, uprobe) ||
        !bpf_core_field_exists(struct bpf_uprobe, consumer.cons_node) ||
        !bpf_core_field_exists(uprobe->consumers) ||
        !bpf_core_field_exists(struct bpf_uprobe_multi_link, task))
        return false;
    const struct task_struct *task = (const void *)bpf_get_current_task();
    run = (const void *)BPF_CORE_READ(task, bpf_ctx);
    const struct bpf_uprobe *own = BPF_CORE_READ(run, uprobe);
    uprobe = BPF_CORE_READ(own, uprobe);
    if (!uprobe || !probes_plain_return(uprobe) ||
        (BPF_CORE_READ(own, offset) ^ ip) % SMALLEST_PAGE)
        return false;
    const struct list_head *head = &uprobe->consumers;
    struct consumer_search search = {head, BPF_CORE_READ(head, next), own};
    repeat(MAX_CONSUMERS, consumer_step, &search);
    return search.node == head;
}

// Leaves in the thread where the `ret` goes, or 0 if the kernel must step it after all.
SHARED int prepare_return(struct thread *thread, __u64 ip, __u64 sp, __u64 flags) {
    if (!thread || !settings.performs_returns)
        return 0;
    thread->returns_to = is_alone_at_return(ip) ? return_destination(ip, sp, flags) : 0;
    if (!thread->returns_to)
        thread->work_ns += control.step_ns;
    return 0;
}

#endif
