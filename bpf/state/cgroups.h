// Names cgroups as they are met. By the time of a report a container may be gone, and ebprof's own
// may never have had it in sight.
#ifndef EBPROF_BPF_STATE_CGROUPS_H
#define EBPROF_BPF_STATE_CGROUPS_H

#include "bpf/state/maps.h"
#include "bpf/wire/cgroups.h"

HASH_MAP(cgroup_names, __u64, struct cgroup_name, MAX_CGROUPS);
_Static_assert(sizeof(struct cgroup_name) <= sizeof zeros, "new entries are copied from it");

// 0 if the kernel has no cgroups.
INLINE __u64 current_cgroup_id(void) {
    const struct task_struct *task = bpf_get_current_task_btf();
    return bpf_core_field_exists(task->cgroups) ? task->cgroups->dfl_cgrp->kn->id : 0;
}

// Names the current thread's cgroup, and those above it. Its callers are as deep as the kernel
// lets calls nest, so it is no function of its own, and has no callback.
INLINE void name_current_cgroup(void) {
    const struct task_struct *task = (const void *)bpf_get_current_task();
    const struct cgroup *cgroup =
        bpf_core_field_exists(task->cgroups) ? BPF_CORE_READ(task, cgroups, dfl_cgrp) : 0;
#pragma nounroll
    for (int level = 0; cgroup && level < MAX_CGROUP_LEVELS; level++) {
        __u64 id = BPF_CORE_READ(cgroup, kn, id);
        struct cgroup_name *entry = find_or_add(&cgroup_names, &id);
        if (!entry)
            count_loss(LOSS_CGROUPS_FULL);
        if (!entry || entry->is_whole)
            return;
        bpf_probe_read_kernel_str(entry->name, sizeof entry->name, BPF_CORE_READ(cgroup, kn, name));
        cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
        entry->parent = BPF_CORE_READ(cgroup, kn, id);
        barrier_release();
        entry->is_whole = 1;
    }
}

#endif
