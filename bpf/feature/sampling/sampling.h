// Counts the user stacks at which a perf event's clock finds the targets' threads.
#ifndef EBPROF_BPF_FEATURE_SAMPLING_SAMPLING_H
#define EBPROF_BPF_FEATURE_SAMPLING_SAMPLING_H

#include "bpf/unwind/stacks.h"
#include "bpf/wire/sampling.h"

HASH_MAP(samples, struct sample_key, __u64, 1);
// A sample may interrupt a probe that is using the thread's own walk, but never another sample.
MAP(sample_walks, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct stack_walk, 1, 0);

volatile bool sampling = false;
__u64 sampled_chunks = 0, lost_samples = 0;

// Returns whether there was room. Once the samples have had their part of the store, even those of
// known stacks are refused: counting only them would favour the code with the fewest stacks.
INLINE bool count_sample(struct stack_walk *walk) {
    if (sampled_chunks >= settings.sampled_stacks)
        return false;
    struct sample_key key = {.pid = walk->pid};
    const struct unwind_process *process = bpf_map_lookup_elem(&unwind_spaces, ON_STACK(walk->pid));
    walk->depth = 0;
    if (process && process->space && !(key.stack = stack_take(walk)))
        return false;
    __u64 *count = find_or_add(&samples, &key);
    if (count && __sync_fetch_and_add(count, 1) == 0)
        __sync_fetch_and_add(&sampled_chunks, walk->depth / STACK_CHUNK_FRAMES + 1);
    return count;
}

INLINE void take_sample(void) {
    struct task_struct *task = bpf_get_current_task_btf();
    struct stack_walk *walk = bpf_map_lookup_elem(&sample_walks, ON_STACK(0U));
    if (!sampling || !walk || !task->mm)
        return;
    walk->pid = current_pid();
    if (!bpf_map_lookup_elem(&processes, ON_STACK(walk->pid)))
        return;
    // Those of user space, also when the clock strikes in the kernel.
    const struct pt_regs *regs = (const void *)bpf_task_pt_regs(task);
    walk->ip = regs_ip(regs);
    walk->sp = regs_sp(regs);
    walk->fp = regs_fp(regs);
    walk->fp2 = regs_fp2(regs);
    if (!count_sample(walk))
        __sync_fetch_and_add(&lost_samples, 1);
}

#endif
