// Where time goes, by cause and by stack. Shared by BPF and user space.
#ifndef EBPROF_BPF_WIRE_CAUSES_H
#define EBPROF_BPF_WIRE_CAUSES_H

#include "bpf/helpers/compiler.h"

// As enum ebprof_cause. Only waits are measured: time on a CPU is what remains.
enum cause {
    CAUSE_CPU,
    CAUSE_CPU_QUEUE,
    CAUSE_LOCK,
    CAUSE_DISK,
    CAUSE_IO,
    CAUSE_SLEEP,
    CAUSE_SUSPENDED,
    CAUSE_OTHER,
    CAUSES,
    FIRST_WAIT = CAUSE_CPU_QUEUE,
};

enum {
    KERNEL_STACK_DEPTH = 56,
    KEPT_WAITS = 8,
    MAX_PLACES = 1 << 16,      // With stacks.
    MAX_BARE_PLACES = 1 << 14, // For the time that finds no room among those.
    MAX_PLACE_CHUNKS = 1 << 16,
    MAX_KERNEL_STACKS = 1 << 15,
};

// Innermost first, and then zeros. Keyed by a hash.
struct kernel_stack {
    __u64 frames[KERNEL_STACK_DEPTH];
};

// Either is 0 if there is none.
struct stack_ids {
    __u64 user, kernel;
};

// A place where time went. Its value is the nanoseconds.
struct place {
    __u32 epoch_row;
    __u32 cause;
    struct stack_ids stacks;
};

struct waker {
    __u32 is_known, unused;
    __u32 pid, tid;
    char comm[16];
    struct stack_ids stacks;
};

struct wait {
    __u64 start, ns;
    __u32 cause;
    __u32 clock; // The ID of the clock that it was added to.
    struct stack_ids stacks;
    struct waker waker;
};

// It follows a slow call's event. The waits are the thread's, and some may be of other calls.
struct explanation {
    __u64 waited[CAUSES];
    __u32 is_known, clock;
    struct wait waits[KEPT_WAITS];
};

enum cause_loss {
    CAUSE_LOSS_EARLY_CALLS,
    CAUSE_LOSS_UNSEEN_SWITCHES,
    CAUSE_LOSS_STACKS,
    CAUSE_LOSS_SAMPLES,
    CAUSE_LOSSES,
};

// Changed by user space during a run.
struct cause_control {
    __u64 sampling_since; // 0 while no samples are wanted.
    __u32 period_ns;      // Of the CPU clock.
    __u16 is_on;
    __u16 whole_threads; // Time outside any probed call is sampled too.
};

#endif
