#include "kernel/python_maps.h"

#include <sys/mman.h>

#include "kernel/map.h"
#include "kernel/skeleton.h"

bool python_maps_put_process(const struct programs *programs, int pid,
                             const struct python_process *python) {
    return map_put(bpf_map__fd(programs->skeleton->maps.python_processes), &pid, python) == 0;
}

void python_maps_remove_process(const struct programs *programs, int pid) {
    map_delete(bpf_map__fd(programs->skeleton->maps.python_processes), &pid);
}

const struct python_names *python_maps_share_names(const struct programs *programs) {
    void *names = mmap(NULL, sizeof(struct python_names), PROT_READ, MAP_SHARED,
                       bpf_map__fd(programs->skeleton->maps.python_names), 0);
    return names == MAP_FAILED ? NULL : names;
}

void python_maps_unshare_names(const struct python_names *names) {
    if (names)
        munmap((void *)names, sizeof *names);
}

uint64_t python_maps_refused_names(const struct programs *programs) {
    return programs->skeleton->bss->python_names_refused;
}
