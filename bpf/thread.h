// Which threads are targets, and what is kept for each.
#ifndef EBPROF_BPF_THREAD_H
#define EBPROF_BPF_THREAD_H

#include "bpf/maps.h"
#include "bpf/shadow_stack.h"

enum { MAX_PID_LEVELS = 32, MAX_CGROUP_LEVELS = 32, GO_REGISTER_ARGUMENTS = 9 };

// The registers that a hit needs, in the terms of the function's calling convention.
struct registers {
    __u64 arguments[GO_REGISTER_ARGUMENTS];
    __u64 results[2];
    __u64 ip, sp, bp;
};

// Probes can be preempted, so all scratch space is here and none is per CPU.
struct thread {
    struct cursor cursor;
    struct timing timing;
    __u64 address_space;
    __u64 exec_id;
    __u64 code_pages;
    __u64 last_ip;                // With `last_generation`, the hit that was handled last.
    __u64 work_ns;                // Spent in this hit on what the calibration does not cover.
    __u64 cost_ns;                // Of all its hits, for spans.
    __u64 stopped_at, stopped_in; // When it last waited for the launcher, and the key of the call.
    __u32 last_generation;
    __u32 version;
    __u32 pid;
    __u32 process_flags;
    __u32 is_target;

    struct registers registers; // Filled only when a setting needs them.
    struct category category;
    __u64 saved_words[SAVED_REGISTERS];
    __u64 jump_target;
    struct stack_walk walk;
    struct heap_block stale_block;
};

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct thread);
} threads SEC(".maps");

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

static long cgroup_step(__u32 level, int *inside) {
    __u64 id = bpf_get_current_ancestor_cgroup_id((int)level);
    *inside = id == settings.cgroup_id;
    return *inside || !id ? STOP : GO_ON;
}

// Whether the current process fits -a, --cgroup and --comm.
SHARED int current_matches(__u32 pid) {
    if (!settings.match || !pid || pid == settings.own_pid)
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

// The current process's record, made now if it matches; null if it is no target.
INLINE struct process_record *current_record(__u32 pid) {
    struct process_record *record = bpf_map_lookup_elem(&processes, &pid);
    if (record && (record->flags & PROCESS_LISTED))
        return record;
    if (!current_matches(pid))
        return 0;
    if (record)
        return record;
    record = find_or_add(&processes, &pid);
    if (record)
        send_control_event(CONTROL_JOINED, pid, 0);
    else
        count_loss(LOSS_PROCESSES_FULL);
    return record;
}

// Makes or renews the current thread's state. Returns whether the thread is a target.
SHARED int renew_thread(void) {
    struct task_struct *task = bpf_get_current_task_btf();
    __u32 version = control.version, pid = current_pid(), tid = visible_id(bpf_get_current_task());
    struct process_record *record = current_record(pid);
    int is_target = record || (tid && tid == control.calibrating_tid);
    struct thread *thread = bpf_task_storage_get(&threads, task, 0, 0);
    if (!thread && is_target)
        thread = bpf_task_storage_get(&threads, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!thread) {
        if (is_target)
            count_loss(LOSS_THREAD_STATE);
        return 0;
    }
    __u64 address_space = mix(mix(pid, task->group_leader->start_time), task->self_exec_id);
    if (thread->address_space != address_space)
        thread->cursor.thread_top = 0;
    thread->address_space = address_space;
    thread->exec_id = task->self_exec_id;
    thread->version = version;
    thread->is_target = is_target;
    thread->pid = pid;
    thread->cursor.tid = tid;
    thread->code_pages = record ? record->code_pages : 0;
    thread->process_flags = record ? record->flags : 0;
    return is_target;
}

// Null unless the current thread is a target.
INLINE struct thread *current_thread(struct task_struct *task) {
    struct thread *thread = bpf_task_storage_get(&threads, task, 0, 0);
    if (thread && thread->is_target && thread->version == control.version &&
        thread->exec_id == task->self_exec_id)
        return thread;
    return renew_thread() ? bpf_task_storage_get(&threads, task, 0, 0) : 0;
}

// The library's own work is not counted, or each event that it handled would make more.
INLINE int counts_thread(const struct thread *thread) {
    return control.counting && thread->cursor.tid != control.library_tid;
}

// Brackets work whose cost varies, so that it can be taken out of the callers' times.
INLINE void begin_work(struct thread *thread) {
    thread->work_ns -= bpf_ktime_get_ns();
}

INLINE void end_work(struct thread *thread) {
    thread->work_ns += bpf_ktime_get_ns();
}

// ---- The shadow stack's platform

INLINE __u64 stack_word(__u64 address) {
    __u64 word;
    bpf_probe_read_user(&word, sizeof word, (const void *)address);
    return word;
}

INLINE __u64 trampoline_address(void) {
    __u64 address = bpf_get_current_task_btf()->mm->uprobes_state.xol_area->vaddr;
    return address ? address : ~0ULL;
}

INLINE int on_signal_stack(__u64 address) {
    const struct task_struct *task = bpf_get_current_task_btf();
    return address - task->sas_ss_sp < task->sas_ss_size;
}

// An unwound call that passes for a caller does no harm to times, since its figures go on to the
// true caller. It would put calls on wrong paths, though, and hide allocations.
INLINE int must_verify_callers(void) {
    return settings.tree || settings.heap || settings.group_count;
}

#endif
