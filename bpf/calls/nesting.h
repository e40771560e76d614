// Learns which rows run beneath which, and tells the calls that the probes beneath them disturbed.
#ifndef EBPROF_BPF_CALLS_NESTING_H
#define EBPROF_BPF_CALLS_NESTING_H

#include "bpf/calls/thread.h"

// At an entry. It writes only what is new, since all CPUs share the row.
INLINE void note_nesting(struct row *row, const struct frame *parent) {
    const struct row *outer = row_at(parent->row);
    if (!outer || outer == row)
        return;
    struct nesting *nesting = &row->nesting;
    __u64 outer_rows = parent->outer_rows | row_bits(parent->row);
    if (outer_rows & ~nesting->outer_rows)
        nesting->outer_rows |= outer_rows;
    __u32 level = outer->nesting.level + (outer->nesting.level < DEEPEST_LEVEL);
    if (level > nesting->level)
        nesting->level = level;
}

// Whether a call that ends now may have had probes beneath it that a budget lets in only for a
// time. Such calls are kept apart, so that user space can leave them out. Going by the moment, and
// not by the hits, leaves a fair sample: the calls without hits may all have taken one quick path.
// A Python call is never seen without the probes beneath it.
INLINE int is_disturbed(const struct frame *frame, __u32 index) {
    struct row *row = control.disturbed_levels && !is_python_call(frame) ? row_at(index) : 0;
    if (!row || row->nesting.level >= control.disturbed_levels)
        return 0;
    if (frame->cost_ns && !row->nesting.was_disturbed)
        row->nesting.was_disturbed = 1;
    return 1;
}

#endif
