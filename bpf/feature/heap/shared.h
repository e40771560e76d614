// What all the heap's files use: its settings, its losses, and its part of a frame.
#ifndef EBPROF_BPF_FEATURE_HEAP_SHARED_H
#define EBPROF_BPF_FEATURE_HEAP_SHARED_H

#include "bpf/calls/histograms.h"
#include "bpf/wire/heap_gauge.h"

const volatile struct heap_settings heap_settings = {};
_Alignas(64) struct heap_shared heap_shared = {};

enum { MAX_FUNCTIONS_AROUND = 4096 };

// It lies after the frame, where only a pointer straight from frame_find() may reach.
INLINE struct heap_frame *heap_frame_of(const struct frame *frame) {
    if (!frame)
        return 0;
    barrier_var(frame); // The verifier must see the test before the sum.
    return (struct heap_frame *)(frame + 1);
}

INLINE void heap_lose(enum heap_loss loss) {
    ADD(heap_shared.lost[loss], 1);
}

#endif
