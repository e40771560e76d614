// Makes a thread of a launched command wait while its new code gets probes.
#ifndef EBPROF_BPF_CALLS_PTRACE_STOPS_H
#define EBPROF_BPF_CALLS_PTRACE_STOPS_H

#include "bpf/calls/thread.h"

enum { SIGCHLD = 17, SIGURG = 23, SIGWINCH = 28 };

// Stops the thread at the cursor for its tracer, with a signal that does nothing if that is gone.
SHARED int stop_for_tracer(struct thread *thread) {
    if (!thread)
        return 0;
    __u64 blocked = bpf_get_current_task_btf()->blocked.sig[0];
    __u32 signal = SIGURG, tid = thread->cursor.tid;
    if (blocked >> (signal - 1) & 1)
        signal = SIGWINCH;
    if (blocked >> (signal - 1) & 1)
        signal = SIGCHLD;
    if (!control.tracing || (blocked >> (signal - 1) & 1) ||
        bpf_map_update_elem(&stop_signals, &tid, &signal, BPF_ANY) ||
        bpf_send_signal_thread(signal)) {
        control.missed_a_stop = 1;
        announce(bpf_map_lookup_elem(&processes, ON_STACK(thread->pid)), CONTROL_NEW_CODE,
                 thread->pid, 0);
        return 0;
    }
    const struct frame *frame = open_calls_innermost(&thread->cursor);
    thread->stopped_in = frame ? frame->key : 0;
    thread->stopped_at = bpf_ktime_get_ns();
    return 0;
}

// At the thread's next hit. The wait is a cost like any other, in the call that was innermost.
SHARED int charge_ptrace_stop(struct thread *thread) {
    if (!thread)
        return 0;
    __u32 tid = thread->cursor.tid;
    const __u64 *end = bpf_map_lookup_elem(&stop_ends, &tid);
    __u64 cost_ns = end ? time_less(*end, thread->stopped_at) : 0;
    bpf_map_delete_elem(&stop_ends, &tid);
    struct frame *frame = frame_find(thread->stopped_in);
    if (frame && frame->start <= thread->stopped_at)
        frame->cost_ns += cost_ns;
    thread->cost_ns += cost_ns;
    thread->stopped_at = 0;
    return 0;
}

// A thread that is killed may not have taken its signal.
INLINE void forget_ptrace_stop(struct thread *thread) {
    if (thread->stopped_at)
        charge_ptrace_stop(thread);
    if (control.tracing)
        bpf_map_delete_elem(&stop_signals, &thread->cursor.tid);
}

#endif
