// A level of live memory that many CPUs and user space move at once. Compiles as ordinary C too.
#ifndef EBPROF_BPF_WIRE_HEAP_GAUGE_H
#define EBPROF_BPF_WIRE_HEAP_GAUGE_H

#include "bpf/wire/heap.h"

#define ADD(word, amount) ((void)__sync_fetch_and_add(&(word), amount))

// The amounts may be negative, or 0 to bring the area up to date. Returns the bytes then held.
// Times may come slightly out of order; the stretches between them still add up.
INLINE __u64 gauge_move(struct heap_gauge *gauge, __u64 bytes, __u64 blocks, __u64 now_ns) {
    __u64 now_us = now_ns / 1000, before = __sync_fetch_and_add(&gauge->held.bytes, bytes);
    ADD(gauge->held.blocks, blocks);
    ADD(gauge->recent_area, before * (now_us - __sync_lock_test_and_set(&gauge->moved_us, now_us)));
    return before + bytes;
}

#endif
