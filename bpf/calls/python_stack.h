// Where a thread is in the interpreter's own stack, when it is not at a probe there.
#ifndef EBPROF_BPF_CALLS_PYTHON_STACK_H
#define EBPROF_BPF_CALLS_PYTHON_STACK_H

#include "bpf/calls/thread.h"

// For python_call_is_running(). It is looked for only if the current thread's innermost open call
// is a Python one. A program that may have interrupted a probe must use its CPU's scratch space.
SHARED __u64 innermost_python_frame(const struct thread *thread, int is_of_cpu) {
    const struct frame *top = settings.python && thread ? frame_find(thread->cursor.thread_top) : 0;
    const struct python_process *python =
        top && is_python_call(top) ? python_process_of(thread->pid) : 0;
    if (!python)
        return PYTHON_FRAME_UNKNOWN;
    struct task_struct *task = bpf_get_current_task_btf();
    struct python_reader reader = {
        settings.causes && is_of_cpu
            ? bpf_map_lookup_elem(&cpu_python_walks, ON_STACK(0U))
            : bpf_task_storage_get(&thread_python_walks, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE),
        task};
    if (!reader.walk)
        return PYTHON_FRAME_UNKNOWN;
    reader.walk->python = *python;
    reader.walk->pid = thread->pid;
    reader.walk->thread_pointer = thread_pointer_of(task);
    find_thread(&reader, true);
    return reader.walk->frame;
}

#endif
