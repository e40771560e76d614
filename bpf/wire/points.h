// Points in the code: USDT probes and lines of source.
#ifndef EBPROF_BPF_WIRE_POINTS_H
#define EBPROF_BPF_WIRE_POINTS_H

#include "bpf/helpers/compiler.h"

enum { MAX_POINTS_PER_PROBE = 16 };

// Those that one probe stands for, in the order in which control passes them.
struct point_table {
    __u32 count;
    struct probed_point {
        __u32 row;
        __u32 fetch_set;
        __u32 bytes;    // From the point to the probe.
        __s32 distance; // From SP at the probe to SP at the point.
    } points[MAX_POINTS_PER_PROBE];
};

#endif
