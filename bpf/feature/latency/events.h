// Single calls sent to user space: for listeners, marks, and the details of slow calls.
#ifndef EBPROF_BPF_FEATURE_LATENCY_EVENTS_H
#define EBPROF_BPF_FEATURE_LATENCY_EVENTS_H

#include "bpf/calls/clocks.h"
#include "bpf/feature/latency/fetch_args.h"

INLINE void describe(struct event *event, const struct thread *thread, enum event_kind kind,
                     __u32 row, __u64 at) {
    event->kind = kind;
    event->epoch_row = EPOCH_ROW(control.epoch, row);
    event->pid = thread->pid;
    event->tid = thread->cursor.tid;
    event->at = at;
    event->end = thread->cursor.now;
    event->duration_ns = kind == EVENT_CALL_START ? 0 : thread->timing.duration_ns;
}

// Only a mark has `live_bytes`.
SHARED int send_event(struct thread *thread, __u32 kind, __u32 row, __u64 at, __u64 live_bytes) {
    if (!thread)
        return 0;
    begin_work(thread);
    struct event *event =
        reserve_event(sizeof *event, kind == EVENT_MARK ? SHARE_WHOLE : SHARE_OF_FLOODS);
    if (event) {
        describe(event, thread, kind, row, at);
        if (kind == EVENT_MARK)
            event->live_bytes = live_bytes;
        bpf_ringbuf_submit(event, event_wakeup());
    } else if (kind == EVENT_MARK) {
        count_loss(LOSS_MARKS);
    } else {
        count_loss(LOSS_CALL_EVENTS);
    }
    end_work(thread);
    return 0;
}

// Rises only while the thread is off the CPU. The scheduler moves these two members together
// while it runs, so their difference is current although each may be a tick old.
INLINE __u64 off_cpu_clock(const struct task_struct *task) {
    __u64 time = task->se.exec_start - task->se.sum_exec_runtime;
    // Each CPU's task clock leaves out its own interrupt and stolen time.
    if (bpf_core_field_exists(task->se.cfs_rq))
        time += task->se.cfs_rq->rq->clock - task->se.cfs_rq->rq->clock_task;
    return time;
}

// Keeps what will be wanted if the call turns out slow.
INLINE void prepare_slow_call(const struct thread *thread, struct frame *frame) {
    const struct task_struct *task = bpf_get_current_task_btf();
    for (int i = 0; i < REGISTER_ARGUMENTS; i++)
        frame->arguments[i] = thread->registers.arguments[i];
    frame->entry_identity = thread->fetched.entry_identity;
    frame->switches = task->nvcsw + task->nivcsw;
    frame->off_cpu_ns = off_cpu_clock(task);
}

INLINE __u64 time_off_cpu(const struct thread *thread, const struct frame *frame) {
    const struct task_struct *task = bpf_get_current_task_btf();
    if (frame->tid != thread->cursor.tid)
        return OFF_CPU_UNKNOWN;
    __s64 time = (__s64)(off_cpu_clock(task) - frame->off_cpu_ns);
    if (frame->switches == task->nvcsw + task->nivcsw || time < 0)
        return 0;
    return (__u64)time < thread->timing.duration_ns ? (__u64)time : thread->timing.duration_ns;
}

INLINE int is_wanted_as_slow(const struct row *row, __u64 duration_ns) {
    return settings.slow_ns && duration_ns > settings.slow_ns && !(row->flags & ROW_CALIBRATION) &&
           (duration_ns > row->slow_floor_ns || (control.listening & LISTEN_SLOW));
}

// Leaves the stack's ID in the thread if a call that ends at the cursor may be sent as slow. When
// that is known, too few of the kernel's eight call frames are left for a walk.
INLINE void take_slow_stack(struct thread *thread, const struct frame *first) {
    __u64 most_ns = time_less(thread->cursor.now, first->start);
    const struct row *row = most_ns > settings.slow_ns ? row_at(first->row) : 0;
    thread->walk.id = 0;
    if (!row || (!first->tail_calls &&
                 (!(first->flags & FRAME_COUNTED) ||
                  (most_ns <= row->slow_floor_ns && !(control.listening & LISTEN_SLOW)))))
        return;
    begin_work(thread);
    thread->walk.id = stack_of_caller(thread);
    end_work(thread);
}

INLINE void explain(struct explanation *explanation, const struct thread *thread) {
    const struct timeline *timeline = &thread->timeline;
    explanation->is_known = timeline->is_explained;
    explanation->clock = clock_id(thread);
    bpf_probe_read_kernel(explanation->waited, sizeof explanation->waited, timeline->waited);
    bpf_probe_read_kernel(explanation->waits, sizeof explanation->waits, timeline->kept);
}

SHARED int send_slow_call(struct thread *thread, struct frame *frame) {
    if (!settings.slow_ns || !thread || !frame)
        return 0;
    begin_work(thread);
    struct slow_event *slow = reserve_event(
        settings.causes ? sizeof *slow : __builtin_offsetof(struct slow_event, explanation),
        SHARE_OF_SLOW_CALLS);
    if (slow) {
        describe(&slow->event, thread, EVENT_SLOW_CALL, frame->row, frame->start);
        for (int i = 0; i < REGISTER_ARGUMENTS; i++)
            slow->arguments[i] = frame->arguments[i];
        slow->result = thread->registers.results[0];
        slow->off_cpu_ns = time_off_cpu(thread, frame);
        slow->stack = thread->walk.id;
        slow->category = settings.fetch_args ? frame->category : CATEGORY_NONE;
        slow->category_key = frame->category_key;
        slow->has_key = (frame->flags & FRAME_HAS_KEY) != 0;
        slow->entry_identity = frame->entry_identity;
        slow->has_text = recall_call_text(frame, slow->text);
        bpf_get_current_comm(slow->comm, sizeof slow->comm);
        if (settings.causes)
            explain(&slow->explanation, thread);
        bpf_ringbuf_submit(slow, event_wakeup());
    } else {
        count_loss(LOSS_SLOW_DETAILS);
    }
    end_work(thread);
    return 0;
}

#endif
