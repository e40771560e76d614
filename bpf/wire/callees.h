// Where calls through pointers have gone.
#ifndef EBPROF_BPF_WIRE_CALLEES_H
#define EBPROF_BPF_WIRE_CALLEES_H

#include "bpf/helpers/compiler.h"

// The key of a count of calls.
struct pointer_call {
    __u64 from, to; // Addresses in the process.
    __u32 pid;
    __u32 row; // Of the caller.
};

#endif
