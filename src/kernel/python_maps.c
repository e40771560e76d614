#include "kernel/python_maps.h"

#include "kernel/map.h"
#include "kernel/skeleton.h"

bool python_maps_put_process(const struct programs *programs, int pid,
                             const struct python_process *python) {
    return map_put(bpf_map__fd(programs->skeleton->maps.python_processes), &pid, python) == 0;
}

void python_maps_remove_process(const struct programs *programs, int pid) {
    map_delete(bpf_map__fd(programs->skeleton->maps.python_processes), &pid);
}
