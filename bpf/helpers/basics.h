// Loops, hashing and times. Plain C, so that tests can run it.
#ifndef EBPROF_BPF_HELPERS_BASICS_H
#define EBPROF_BPF_HELPERS_BASICS_H

#include "bpf/helpers/compiler.h"

enum { GO_ON, STOP };

#ifdef __bpf__
#define repeat(limit, step, context) bpf_loop(limit, step, context, 0)
#else
#define repeat(limit, step, context) \
    for (__u32 round = 0, rounds = (limit); round < rounds && !step(round, context); round++)
#endif

INLINE __u64 mix(__u64 seed, __u64 value) {
    __u64 mixed = (seed ^ value) * 0xbf58476d1ce4e5b9ULL;
    mixed = (mixed ^ mixed >> 29) * 0x94d049bb133111ebULL;
    return mixed ^ mixed >> 32;
}

INLINE __u64 time_less(__u64 time, __u64 part) {
    return time > part ? time - part : 0;
}

#endif
