// What the running kernel and the calling user allow.
#ifndef EBPROF_KERNEL_FEATURES_H
#define EBPROF_KERNEL_FEATURES_H

#include "ebprof/common.h"

// Newer than the oldest headers that the project builds with.
enum { ATTACH_UPROBE_MULTI = 48, ATTACH_UPROBE_SESSION = 57 };

struct features {
    bool multi_links;      // Many probes in one link, with a PID filter that covers every thread.
    bool session_probes;   // A program can decide, for each call, whether it gets a uretprobe.
    bool writes_registers; // A program can, and the kernel skips the step if IP has moved.
    bool seccomp_blocks_uretprobes; // Their trampoline is a system call that a filter can reject.
    bool cet_shadow_stacks;         // Processes can have them.
};

// Why this user cannot load and attach probes at all. The code is a negative errno, or 0 for none.
struct obstacle {
    int code;
    char cause[256];
    const char *remedy;
};

struct obstacle features_try_kernel(struct features *features);

// The same, with the obstacle as an error.
int features_detect(struct features *features, struct ebprof_error *error);

// Whether the calling thread has a capability, such as CAP_BPF.
bool has_capability(int capability);

#endif
