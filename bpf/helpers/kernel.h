// Declares maps, and reads the current task and its memory.
#ifndef EBPROF_BPF_HELPERS_KERNEL_H
#define EBPROF_BPF_HELPERS_KERNEL_H

#include "bpf/helpers/basics.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

// BPF_CORE_READ declares its result with the member's own type, which may be const.
#if __has_warning("-Wdefault-const-init-var-unsafe")
#pragma clang diagnostic ignored "-Wdefault-const-init-var-unsafe"
#endif

// It has sizes in place of types, so that user space may make its values larger.
#define MAP(name, map_type, key_type, value_type, entries, flags) \
    struct {                                                      \
        __uint(type, map_type);                                   \
        __uint(map_flags, flags);                                 \
        __uint(max_entries, entries);                             \
        __uint(key_size, sizeof(key_type));                       \
        __uint(value_size, sizeof(value_type));                   \
    } name SEC(".maps")

#define ARRAY_MAP(name, value_type, entries, flags) \
    MAP(name, BPF_MAP_TYPE_ARRAY, __u32, value_type, entries, flags)

// Its memory grows with its contents.
#define HASH_MAP(name, key_type, value_type, entries) \
    MAP(name, BPF_MAP_TYPE_HASH, key_type, value_type, entries, BPF_F_NO_PREALLOC)

#define RING_MAP(name, bytes)               \
    struct {                                \
        __uint(type, BPF_MAP_TYPE_RINGBUF); \
        __uint(max_entries, bytes);         \
    } name SEC(".maps")

// Set before loading, since kernels for one processor differ in them.
const volatile __u32 page_bits = 0;
const volatile __u64 address_mask = 0; // The bits that a user address may have.

enum { SMALLEST_PAGE = 4096 };

// Linux 6.1 takes no key or value from memory that a global function has been passed.
#define ON_STACK(value) ((__typeof__(value)[]){value})

// A read that fails leaves zeros.
INLINE bool read_user(void *copy, __u32 size, __u64 address) {
    return bpf_probe_read_user(copy, size, (const void *)address) == 0;
}

INLINE __u64 user_word(__u64 address) {
    __u64 word;
    read_user(&word, sizeof word, address);
    return word;
}

// What a uretprobe puts in place of a return address.
INLINE __u64 trampoline_address(void) {
    __u64 address = bpf_get_current_task_btf()->mm->uprobes_state.xol_area->vaddr;
    return address ? address : ~0ULL;
}

INLINE int on_signal_stack_of(const struct task_struct *task, __u64 address) {
    return address - task->sas_ss_sp < task->sas_ss_size;
}

// Every mapping of new code changes this count, so no probe on the loader is needed to notice one.
INLINE __u64 code_pages_of(const struct mm_struct *mm) {
    return mm->exec_vm - (mm->uprobes_state.xol_area->vaddr ? 1 : 0); // Less the uprobes' page.
}

#endif
