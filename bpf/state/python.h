// The processes that run CPython, and how to read their objects. Nothing in them is trusted.
//
// `task` is 0 for the current process. Only a program that may sleep can read another's.
#ifndef EBPROF_BPF_STATE_PYTHON_H
#define EBPROF_BPF_STATE_PYTHON_H

#include "bpf/state/maps.h"
#include "bpf/wire/python.h"

HASH_MAP(python_processes, __u32, struct python_process, 1); // By PID.

// Null unless its layout has been checked.
INLINE const struct python_process *python_process_of(__u32 pid) {
    return bpf_map_lookup_elem(&python_processes, &pid);
}

INLINE void python_process_forked(__u32 parent, __u32 child) {
    const struct python_process *python = python_process_of(parent);
    if (python)
        bpf_map_update_elem(&python_processes, &child, python, BPF_ANY);
}

INLINE void python_process_ended(__u32 pid) {
    if (python_process_of(pid))
        bpf_map_delete_elem(&python_processes, &pid);
}

// A read that fails leaves zeros.
INLINE bool python_read(struct task_struct *task, void *copy, __u32 size, __u64 address) {
    if (!task)
        return read_user(copy, size, address);
    return bpf_copy_from_user_task(copy, size, (const void *)address, task, 0) == 0;
}

INLINE __u64 python_word(struct task_struct *task, __u64 address) {
    __u64 word;
    python_read(task, &word, sizeof word, address);
    return word;
}

// The code object that a frame runs; 0 if it has none, as one on the C stack.
INLINE __u64 python_code_of(struct task_struct *task, const struct python_process *python,
                            __u64 frame) {
    __u64 code = python_word(task, frame + python->layout.frame_code) & ~PYTHON_REFERENCE_TAGS;
    return python_word(task, code + PYTHON_OBJECT_TYPE) == python->code_type ? code : 0;
}

enum { STR_WIDTH_SHIFT = 2, STR_WIDTH_MASK = 7, STR_COMPACT = 1 << 5, STR_ASCII = 1 << 6 };

// Copies as much of a str as fits in `size` bytes, a constant: its start, or else its end. The
// rest of `copy` is left as it is.
INLINE struct python_text python_read_text(struct task_struct *task,
                                           const struct python_process *python, __u64 str,
                                           void *copy, __u32 size, bool keeps_end) {
    struct {
        __u64 type, length, hash, state;
    } head;
    python_read(task, &head, sizeof head, str + PYTHON_OBJECT_TYPE);
    __u64 width = head.state >> STR_WIDTH_SHIFT & STR_WIDTH_MASK;
    __u64 whole = head.length * width, bytes = whole < size ? whole : size;
    str += head.state & STR_ASCII ? python->layout.ascii_text : python->layout.wide_text;
    str += keeps_end ? whole - bytes : 0;
    barrier_var(bytes);
    if (head.type != python->str_type || !(head.state & STR_COMPACT) || bytes > size ||
        !python_read(task, copy, bytes, str))
        return (struct python_text){};
    return (struct python_text){bytes, width, whole > size};
}

#endif
