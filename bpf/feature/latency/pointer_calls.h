// Notes where calls through pointers go, so that user space can probe those functions.
#ifndef EBPROF_BPF_FEATURE_LATENCY_POINTER_CALLS_H
#define EBPROF_BPF_FEATURE_LATENCY_POINTER_CALLS_H

#include "bpf/calls/thread.h"
#include "bpf/wire/callees.h"

// User space empties it many times a second, so a call that finds no room is noted at a later hit.
HASH_MAP(pointer_calls, struct pointer_call, __u64, 1 << 12);

// The thread's registers have been saved.
SHARED int note_pointer_call(struct thread *thread, const struct probe *probe) {
    if (!thread || !probe)
        return 0;
    struct pointer_call call = {thread->cursor.ip, jump_destination(&probe->jump, &thread->saved),
                                thread->pid, probe->row};
    __u64 *count = find_or_add(&pointer_calls, &call);
    if (count)
        __sync_fetch_and_add(count, 1);
    return 0;
}

#endif
