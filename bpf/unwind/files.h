// Asks the kernel which file is at an address, for code that user space has not yet described.
//
// A process that has just started or loaded a library may be gone before it can be read. Its files
// are often known from other processes, though, and then so are their rules.
#ifndef EBPROF_BPF_UNWIND_FILES_H
#define EBPROF_BPF_UNWIND_FILES_H

#include "bpf/state/processes.h"
#include "bpf/unwind/step.h"

// What the kernel says is at an address.
struct mapped_file {
    __u64 id;   // 0 if it is no file's code.
    __u64 base; // The run address of the file's first byte.
    char name[UNWIND_NAME_SIZE];
    __u32 inode;
    bool busy; // The mappings were being changed, so there is no answer.
};

// The scratch space of a walk. Its owner sets the first members; nothing else may use it meanwhile.
struct stack_walk {
    __u64 ip, sp, fp, fp2;
    __u64 skipped_sp; // SP at the entry of a call that is left out with its callees, or 0.
    __u32 pid;        // Of the current process, or of the cursor's copy.
    bool known_only;  // A new stack is not stored.
    bool is_of_cpu;   // It is a CPU's, and not the thread's own.
    __u64 futex;      // The one that the thread waits on, or 0.

    struct unwind_cursor cursor;
    __u64 entry_sp; // `skipped_sp`, until the walk has passed it.
    __u64 hash, id;
    __u64 frame;
    union unwind_rule rule;
    struct mapped_file mapped;
    __u32 space, layout;
    __u32 found;            // Of a search.
    __u64 left_ip, left_sp; // Of the last native frame.
    __u16 depth, native_steps;
    bool has_python, lacks_python;
    __u8 result;
    bool storing;
    bool met_unread;
};

HASH_MAP(unwind_spaces, __u32, struct unwind_process, 1 << 16); // By PID.
// Both by unwind_file_id(). The run addresses and the bias in a file's mapping count from its
// start.
HASH_MAP(unwind_files, __u64, struct unwind_mapping, FRAME_MAX_OBJECTS);
HASH_MAP(unwind_unread, __u64, struct unread_file, FRAME_MAX_UNREAD);

__u32 last_layout = 0, last_unread_file = 0;

enum { VM_EXEC = 4, EBUSY = 16 };

// Brings the walk's space and layout up to date. The loader allocates before it maps a library, so
// with the heap probed this also notices one that takes the place of another of the same size.
INLINE void note_layout(struct stack_walk *walk) {
    struct unwind_process *process = find_or_add(&unwind_spaces, ON_STACK(walk->pid));
    __u64 code_pages = code_pages_of(bpf_get_current_task_btf()->mm);
    bool is_current = !walk->cursor.copy.size;
    if (process && is_current && process->code_pages != code_pages) {
        process->layout = __sync_fetch_and_add(&last_layout, 1) + 1;
        barrier_release();
        process->code_pages = code_pages;
    }
    barrier_acquire();
    walk->space = process ? process->space : 0;
    walk->layout = process && is_current ? process->layout : 0;
}

INLINE __u64 file_id_of(const struct inode *inode) {
    const struct inode___timespec *oldest = (const void *)inode;
    const struct inode___private_timespec *older = (const void *)inode;
    __u64 seconds, ns;
    if (bpf_core_field_exists(oldest->i_mtime)) {
        seconds = BPF_CORE_READ(oldest, i_mtime.tv_sec);
        ns = BPF_CORE_READ(oldest, i_mtime.tv_nsec);
    } else if (bpf_core_field_exists(older->__i_mtime)) {
        seconds = BPF_CORE_READ(older, __i_mtime.tv_sec);
        ns = BPF_CORE_READ(older, __i_mtime.tv_nsec);
    } else {
        seconds = BPF_CORE_READ(inode, i_mtime_sec);
        ns = BPF_CORE_READ(inode, i_mtime_nsec);
    }
    return unwind_file_id(BPF_CORE_READ(inode, i_ino), BPF_CORE_READ(inode, i_size), seconds, ns);
}

static long note_file(struct task_struct *task, struct vm_area_struct *area,
                      struct stack_walk **walk) {
    (void)task;
    struct mapped_file *mapped = &(*walk)->mapped;
    const struct file *file = area->vm_file;
    if (!file || !(area->vm_flags & VM_EXEC))
        return 0;
    mapped->id = file_id_of(file->f_inode);
    mapped->inode = file->f_inode->i_ino;
    mapped->base = area->vm_start - (area->vm_pgoff << page_bits);
    bpf_probe_read_kernel_str(mapped->name, sizeof mapped->name, file->f_path.dentry->d_name.name);
    return 0;
}

// Sets `walk->mapped`. It never waits for the target's lock on its mappings.
INLINE void find_file(struct stack_walk *walk) {
    walk->mapped.id = 0;
    walk->mapped.busy =
        walk->layout && bpf_find_vma(bpf_get_current_task_btf(), unwind_address(&walk->cursor),
                                     note_file, ON_STACK(walk), 0) == -EBUSY;
}

// The number that stands for the walk's file in frames, or FRAME_UNREAD when there is no room.
INLINE __u64 number_unread_file(const struct stack_walk *walk) {
    struct unread_file *file = find_or_add(&unwind_unread, ON_STACK(walk->mapped.id));
    if (!file)
        return FRAME_UNREAD;
    if (!file->number) {
        __builtin_memcpy(file->name, walk->mapped.name, sizeof file->name);
        __sync_val_compare_and_swap(&file->number, 0,
                                    __sync_fetch_and_add(&last_unread_file, 1) + 1);
        // The count of pages, which user space polls, may be just what it was. The calibration
        // walks too, and a control event would make its process a target.
        struct process_record *record = bpf_map_lookup_elem(&processes, ON_STACK(walk->pid));
        if (record)
            announce(record, CONTROL_NEW_CODE, walk->pid, 0);
    }
    return FRAME_UNREAD + (file->number < FRAME_MAX_UNREAD ? file->number : 0);
}

#endif
