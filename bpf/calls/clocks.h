// Works out a call's waits from its clock.
#ifndef EBPROF_BPF_CALLS_CLOCKS_H
#define EBPROF_BPF_CALLS_CLOCKS_H

#include "bpf/calls/thread.h"

volatile struct cause_control cause_control = {};
__u64 cause_losses[CAUSE_LOSSES] = {};

INLINE void count_cause_loss(enum cause_loss loss) {
    __sync_fetch_and_add(&cause_losses[loss], 1);
}

INLINE __u32 clock_id(const struct thread *thread) {
    return thread->timeline.clock.id ?: thread->cursor.tid;
}

// At the start of a call or a span, once its flags are set.
INLINE void read_clock(struct thread *thread, struct frame *frame) {
    struct wait_clock *clock = &thread->timeline.clock;
    if (!settings.causes || !cause_control.is_on)
        return;
    // It was running before the switches had probes.
    if (thread->cursor.kind == STACK_GOROUTINE && !clock->is_followed)
        clock->owner = thread->cursor.stack;
    for (int cause = FIRST_WAIT; cause < CAUSES; cause++)
        frame->waited[cause] = clock->waited[cause];
    frame->clock = clock_id(thread);
    frame->flags |= FRAME_CLOCKED;
}

// Whether the call has been on this clock all along.
INLINE bool has_kept_clock(const struct thread *thread, const struct frame *frame) {
    __u32 kind = thread->cursor.kind;
    return frame->clock == clock_id(thread) &&
           (thread->timeline.clock.is_followed || (kind != STACK_GOROUTINE && kind != STACK_FIBER));
}

INLINE __u64 take_from(__u64 *room, __u64 wanted) {
    __u64 taken = wanted < *room ? wanted : *room;
    *room -= taken;
    return taken;
}

// One cause of a call that has ended. A wait may have begun in a probe, outside the call's time, so
// each takes only what room is left.
SHARED int settle_cause(struct thread *thread, struct frame *frame, __u64 cause) {
    if (!thread || !frame || cause >= CAUSES)
        return 0;
    struct timeline *timeline = &thread->timeline;
    __u64 waited = take_from(&timeline->waited[CAUSE_CPU], timeline->waited[cause]);
    __u64 counted = frame->flags & FRAME_COUNTED_WAITS ? frame->counted_waits[cause] : 0;
    timeline->waited[cause] = waited;
    timeline->uncounted[cause] =
        take_from(&timeline->uncounted[CAUSE_CPU], time_less(waited, counted));
    frame->counted_waits[cause] = counted + timeline->uncounted[cause];
    return 0;
}

// Splits the thread's `timing` by cause, before the call is counted.
SHARED int settle_causes(struct thread *thread, struct frame *frame) {
    if (!settings.causes || !thread || !frame)
        return 0;
    struct timeline *timeline = &thread->timeline;
    __u64 any = 0;
    for (int cause = FIRST_WAIT; cause < CAUSES; cause++)
        any |= timeline->waited[cause] = timeline->clock.waited[cause] - frame->waited[cause];
    timeline->waited[CAUSE_CPU] = thread->timing.duration_ns;
    timeline->is_explained = frame->flags & FRAME_CLOCKED;
    if (!timeline->is_explained || !has_kept_clock(thread, frame)) {
        if (frame->row >= settings.first_group_row)
            count_cause_loss(timeline->is_explained ? CAUSE_LOSS_UNSEEN_SWITCHES
                                                    : CAUSE_LOSS_EARLY_CALLS);
        for (int cause = FIRST_WAIT; cause < CAUSES; cause++)
            timeline->waited[cause] = 0;
        any = timeline->waited[CAUSE_OTHER] = thread->timing.duration_ns;
    }
    timeline->has_waits = any != 0;
    if (!any)
        return 0;
    timeline->uncounted[CAUSE_CPU] =
        time_less(thread->timing.duration_ns, thread->timing.recursive_ns);
    for (int cause = CAUSES - 1; cause >= FIRST_WAIT; cause--)
        settle_cause(thread, frame, cause);
    frame->flags |= FRAME_COUNTED_WAITS;
    return 0;
}

#endif
