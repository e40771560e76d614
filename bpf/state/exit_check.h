// A last look at some of a process's probes, which user space cannot take once it has exited.
#ifndef EBPROF_BPF_STATE_EXIT_CHECK_H
#define EBPROF_BPF_STATE_EXIT_CHECK_H

#include "bpf/state/maps.h"

HASH_MAP(exit_checks, __u32, struct exit_check, 1 << 12);

struct probe_search {
    const struct exit_check *check;
    __u64 missing;
};

// Nothing can be read of a page that is not resident.
static long check_probe(__u32 index, struct probe_search *search) {
    __u64 address = search->check->addresses[index % EXIT_CHECK_PROBES];
    breakpoint_code code;
    if (address && read_user(&code, sizeof code, address) && code != ARCH_BREAKPOINT)
        search->missing = address;
    return address && !search->missing ? GO_ON : STOP;
}

// The address of one that is gone; or 0.
INLINE __u64 find_missing_probe(__u32 pid) {
    struct probe_search search = {bpf_map_lookup_elem(&exit_checks, &pid), 0};
    // Some kernels let go of the memory before they call us. On some processors a read may then
    // succeed, in the process whose page tables the task has borrowed.
    if (search.check && bpf_get_current_task_btf()->mm)
        repeat(EXIT_CHECK_PROBES, check_probe, &search);
    return search.missing;
}

#endif
