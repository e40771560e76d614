// What the sampler counts. Shared by BPF and user space.
#ifndef EBPROF_BPF_WIRE_SAMPLING_H
#define EBPROF_BPF_WIRE_SAMPLING_H

#include "bpf/helpers/compiler.h"

struct sample_key {
    __u64 pid;
    __u64 stack; // 0 while the unwinder has no rules for the process.
};

#endif
