// The maps of CPython's processes and frames. bpf/wire/python.h says what each holds.
#ifndef EBPROF_KERNEL_PYTHON_MAPS_H
#define EBPROF_KERNEL_PYTHON_MAPS_H

#include "bpf/wire/python.h"

#include "kernel/programs.h"

// A forked child has its parent's. The programs drop it at an exec or an exit.
bool python_maps_put_process(const struct programs *programs, int pid,
                             const struct python_process *python);
void python_maps_remove_process(const struct programs *programs, int pid);

#endif
