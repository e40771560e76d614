// Which processes are targets, and what user space has been told of them.
#ifndef EBPROF_BPF_STATE_PROCESSES_H
#define EBPROF_BPF_STATE_PROCESSES_H

#include "bpf/state/cgroups.h"

enum { MAX_PID_LEVELS = 32 };

struct pid_search {
    const char *numbers;
    __u32 found;
};

static long pid_step(__u32 level, struct pid_search *search) {
    const struct upid *upid =
        (const void *)(search->numbers + level * bpf_core_type_size(struct upid));
    if (BPF_CORE_READ(upid, ns, ns.inum) != settings.pid_namespace)
        return GO_ON;
    search->found = BPF_CORE_READ(upid, nr);
    return STOP;
}

// A task's ID as ebprof sees it; 0 for a task outside ebprof's PID namespace.
SHARED int visible_id(__u64 task_address) {
    const struct task_struct *task = (const void *)task_address;
    const struct pid *pid = BPF_CORE_READ(task, thread_pid);
    struct pid_search search = {(const char *)pid + bpf_core_field_offset(struct pid, numbers), 0};
    repeat(BPF_CORE_READ(pid, level) % (MAX_PID_LEVELS + 1) + 1, pid_step, &search);
    return (int)search.found;
}

INLINE __u32 current_pid(void) {
    const struct task_struct *task = (const void *)bpf_get_current_task();
    return visible_id((__u64)BPF_CORE_READ(task, group_leader));
}

INLINE void read_process_comm(char comm[COMM_SIZE]) {
    const struct task_struct *leader = bpf_get_current_task_btf()->group_leader;
    bpf_probe_read_kernel_str(comm, COMM_SIZE, &leader->comm);
}

// A process that does one job for ebprof in its memory. Unlike a command, it signals no exit.
INLINE bool is_own_helper(const struct task_struct *task) {
    return BPF_CORE_READ(task, exit_signal) == 0 &&
           (__u32)visible_id((__u64)BPF_CORE_READ(task, real_parent, group_leader)) ==
               settings.own_pid;
}

static long cgroup_step(__u32 level, int *inside) {
    __u64 id = bpf_get_current_ancestor_cgroup_id((int)level);
    *inside = id == settings.cgroup_id;
    return *inside || !id ? STOP : GO_ON;
}

// Whether the current process fits -a, --cgroup and --comm.
SHARED int current_matches(__u32 pid) {
    if (!settings.match || !pid || pid == settings.own_pid ||
        is_own_helper((const void *)bpf_get_current_task()))
        return 0;
    int inside = !settings.cgroup_id;
    if (!inside)
        repeat(MAX_CGROUP_LEVELS, cgroup_step, &inside);
    if (!inside || !settings.comm[0])
        return inside;
    char comm[COMM_SIZE] = {};
    read_process_comm(comm);
    for (int i = 0; i < COMM_SIZE && (comm[i] || settings.comm[i]); i++)
        if (comm[i] != settings.comm[i])
            return 0;
    return 1;
}

// Sends an event after which user space reads the process. If it is dropped, the process joins
// again at a later hit.
INLINE void announce(struct process_record *record, enum control_event_kind kind, __u32 pid,
                     __u64 detail) {
    if (!send_control_event((struct control_event){.kind = kind, .pid = pid, .detail = detail}) &&
        record)
        record->flags |= PROCESS_UNANNOUNCED;
}

// The current process's record, made now if it matches; null if it is no target.
INLINE struct process_record *current_record(__u32 pid) {
    struct process_record *record = bpf_map_lookup_elem(&processes, &pid);
    if (!(record && (record->flags & PROCESS_LISTED)) && !current_matches(pid))
        return 0;
    if (record && !(record->flags & PROCESS_UNANNOUNCED))
        return record;
    record = find_or_add(&processes, &pid);
    if (!record) {
        count_loss(LOSS_PROCESSES_FULL);
        return 0;
    }
    record->flags &= ~PROCESS_UNANNOUNCED;
    announce(record, CONTROL_JOINED, pid, 0);
    return record;
}

#endif
