// The Python frames of a walk: where they are listed, and their places among its native frames.
#ifndef EBPROF_BPF_UNWIND_PYTHON_H
#define EBPROF_BPF_UNWIND_PYTHON_H

#include "bpf/unwind/files.h"
#include "bpf/unwind/python_frames.h"

// The list is large, so it is apart from the walk, and only threads of Python processes get one.
struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct python_walk);
} thread_python_walks SEC(".maps");
MAP(cpu_python_walks, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct python_walk, 1, 0);
ARRAY_MAP(copy_python_walks, struct python_walk, 1, 0);

_Static_assert(sizeof(struct python_walk) < 8000, "a task's storage must fit in two pages");

INLINE struct python_walk *python_walk_of(const struct stack_walk *walk) {
    if (walk->cursor.copy.size)
        return bpf_map_lookup_elem(&copy_python_walks, ON_STACK(0U));
    if (walk->is_of_cpu)
        return bpf_map_lookup_elem(&cpu_python_walks, ON_STACK(0U));
    return bpf_task_storage_get(&thread_python_walks, bpf_get_current_task_btf(), 0,
                                BPF_LOCAL_STORAGE_GET_F_CREATE);
}

INLINE void list_python_frames(struct stack_walk *walk, struct task_struct *task, bool is_own) {
    const struct python_process *python = python_process_of(walk->pid);
    struct python_reader reader = {python ? python_walk_of(walk) : 0, task};
    walk->has_python = false;
    walk->lacks_python = python;
    if (!python || !reader.walk)
        return;
    reader.walk->python = *python;
    reader.walk->pid = walk->pid;
    reader.walk->thread_pointer = thread_pointer_of(task);
    python_list_frames(&reader, is_own, walk->futex);
    walk->has_python = reader.walk->count;
    walk->lacks_python = !reader.walk->is_whole;
}

// Whether the native frame that the walk has just left is the one that runs the next group.
INLINE bool runs_group(const struct stack_walk *walk, const struct python_walk *list,
                       __u64 anchor) {
    __u64 ip = walk->left_ip;
    if (anchor != ANCHOR_IN_LOOP)
        return walk->left_sp <= anchor && anchor < walk->cursor.sp;
    return (list->python.loop[0].start <= ip && ip < list->python.loop[0].end) ||
           (list->python.loop[1].start <= ip && ip < list->python.loop[1].end);
}

// Sets `walk->frame` to a Python frame and returns true, if one is due before the next native
// frame. Once those have ended, all that are left are due.
INLINE bool next_python_frame(struct stack_walk *walk) {
    struct python_walk *list = python_walk_of(walk);
    if (!list)
        return false;
    if (!walk->depth)
        list->next = 0;
    const __u64 *entry = list->next < list->count ? entry_at(list, list->next) : 0;
    if (entry && *entry >> FRAME_ADDRESS_BITS != FRAME_PYTHON) {
        if (walk->result == UNWIND_MORE && !runs_group(walk, list, *entry))
            return false;
        walk->left_ip = walk->left_sp = ~0ULL; // It runs only one group.
        entry = entry_at(list, ++list->next);
    }
    if (!entry)
        return false;
    walk->frame = *entry;
    list->next++;
    return true;
}

#endif
