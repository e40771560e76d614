// The maps of CPython's processes and frames. bpf/wire/python.h says what each holds.
#ifndef EBPROF_KERNEL_PYTHON_MAPS_H
#define EBPROF_KERNEL_PYTHON_MAPS_H

#include "bpf/wire/python.h"

#include "kernel/programs.h"

// A forked child has its parent's. The programs drop it at an exec or an exit.
bool python_maps_put_process(const struct programs *programs, int pid,
                             const struct python_process *python);
void python_maps_remove_process(const struct programs *programs, int pid);

// The names of the frames in stacks, which only grow. NULL if they cannot be mapped.
const struct python_names *python_maps_share_names(const struct programs *programs);
void python_maps_unshare_names(const struct python_names *names);

// How often a frame's name has found no room.
uint64_t python_maps_refused_names(const struct programs *programs);

#endif
