// The few kernel types that the BPF programs use. libbpf finds each member's real offset in the
// running kernel's BTF, so only names and rough types matter here.
#ifndef EBPROF_VMLINUX_KERNEL_TYPES_H
#define EBPROF_VMLINUX_KERNEL_TYPES_H

typedef unsigned char __u8;
typedef unsigned short __u16;
typedef unsigned int __u32;
typedef unsigned long long __u64;
typedef signed char __s8;
typedef short __s16;
typedef int __s32;
typedef long long __s64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;

enum bpf_map_type {
    BPF_MAP_TYPE_HASH = 1,
    BPF_MAP_TYPE_ARRAY = 2,
    BPF_MAP_TYPE_PERCPU_ARRAY = 6,
    BPF_MAP_TYPE_LRU_HASH = 9,
    BPF_MAP_TYPE_RINGBUF = 27,
    BPF_MAP_TYPE_TASK_STORAGE = 29,
};

enum { BPF_ANY = 0, BPF_NOEXIST = 1, BPF_EXIST = 2 };
enum { BPF_F_NO_PREALLOC = 1 << 0, BPF_F_MMAPABLE = 1 << 10 };
enum { BPF_LOCAL_STORAGE_GET_F_CREATE = 1 };
enum { BPF_RB_NO_WAKEUP = 1, BPF_RB_FORCE_WAKEUP = 2 };
enum { BPF_RB_AVAIL_DATA = 0, BPF_RB_RING_SIZE = 1 };

struct bpf_raw_tracepoint_args {
    __u64 args[0];
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
    int counter;
} atomic_t;

typedef struct {
    unsigned long sig[1];
} sigset_t;

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct xol_area {
    unsigned long vaddr;
};

struct uprobes_state {
    struct xol_area *xol_area;
};

// Each CPU may hold back some tens from this.
struct percpu_counter {
    __s64 count;
};

enum { MM_ANONPAGES = 1, MM_SWAPENTS = 2, NR_MM_COUNTERS = 4 };

struct mm_struct {
    struct percpu_counter rss_stat[NR_MM_COUNTERS]; // Of another type before Linux 6.2.
    unsigned long exec_vm;
    unsigned long stack_vm;
    unsigned long start_stack;
    struct uprobes_state uprobes_state;
};

struct timespec64 {
    __s64 tv_sec;
    long tv_nsec;
};

struct inode {
    unsigned long i_ino;
    __s64 i_size;
    __s64 i_mtime_sec;
    __u32 i_mtime_nsec;
};

// Up to Linux 6.6.
struct inode___timespec {
    struct timespec64 i_mtime;
};

// Up to Linux 6.10.
struct inode___private_timespec {
    struct timespec64 __i_mtime;
};

struct qstr {
    const unsigned char *name;
};

struct dentry {
    struct qstr d_name;
};

struct path {
    struct dentry *dentry;
};

struct file {
    struct path f_path;
    struct inode *f_inode;
};

struct vm_area_struct {
    unsigned long vm_start;
    unsigned long vm_flags;
    unsigned long vm_pgoff;
    struct file *vm_file;
};

struct return_instance {
    unsigned long stack;
    unsigned long orig_ret_vaddr;
    struct return_instance *next;
};

struct uprobe_task {
    unsigned long vaddr;
    unsigned long xol_vaddr;
    struct uprobe *active_uprobe;
    unsigned int depth;
    struct return_instance *return_instances;
};

struct list_head {
    struct list_head *next;
};

struct uprobe {
    struct list_head consumers;
};

struct uprobe_consumer {
    void *handler;
    struct list_head cons_node;
};

struct bpf_uprobe_multi_link {
    struct task_struct *task;
};

struct bpf_uprobe {
    struct bpf_uprobe_multi_link *link;
    __s64 offset;
    struct uprobe *uprobe;
    struct uprobe_consumer consumer;
};

struct bpf_uprobe_multi_run_ctx {
    struct bpf_uprobe *uprobe;
};

struct rq {
    __u64 clock;
    __u64 clock_task;
};

struct cfs_rq {
    struct rq *rq;
};

struct sched_entity {
    __u64 exec_start;
    __u64 sum_exec_runtime;
    struct cfs_rq *cfs_rq;
};

struct signal_struct {
    atomic_t live;
};

struct kernfs_node {
    const char *name;
    __u64 id;
};

struct cgroup_subsys_state {
    struct cgroup *cgroup;
    struct cgroup_subsys_state *parent;
};

struct cgroup {
    struct cgroup_subsys_state self;
    struct kernfs_node *kn;
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

struct task_struct {
    int pid;
    int tgid;
    unsigned int __state;
    int on_cpu;
    struct bpf_local_storage *bpf_storage;
    unsigned int in_iowait : 1;
    int exit_code;
    int exit_signal;
    char comm[16];
    struct mm_struct *mm;
    struct task_struct *real_parent;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct signal_struct *signal;
    struct uprobe_task *utask;
    struct css_set *cgroups;
    struct bpf_run_ctx *bpf_ctx;
    struct sched_entity se;
    sigset_t blocked;
    unsigned long sas_ss_sp;
    unsigned long sas_ss_size;
    unsigned long nvcsw;
    unsigned long nivcsw;
    __u64 self_exec_id;
    __u64 start_time;
};

struct bpf_iter__task {
    void *meta;
    struct task_struct *task;
};

#pragma clang attribute pop

#endif
