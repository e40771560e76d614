// Turns a Python frame into a frame of a stack. Names are copied at first sight, since the code
// object, or its whole process, may be gone before user space could read them.
#ifndef EBPROF_BPF_UNWIND_PYTHON_NAMES_H
#define EBPROF_BPF_UNWIND_PYTHON_NAMES_H

#include "bpf/state/python.h"
#include "bpf/wire/unwind.h"

enum { NAME_INDEX_BITS = 17, NAME_INDEX_PROBES = 4 };

// These are arrays, since a first stack brings many names at once, and with interrupts off a hash
// map would run out of free entries.
ARRAY_MAP(python_names, struct python_names, 1, BPF_F_MMAPABLE);
// A hash of the name above its number.
ARRAY_MAP(python_name_index, __u64, 1 << NAME_INDEX_BITS, 0);

__u64 python_name_words = 0, python_names_refused = 0;

struct name_scratch {
    struct python_name head;
    __u64 function[PYTHON_FUNCTION_BYTES / 8], file[PYTHON_FILE_BYTES / 8];
};

INLINE __u64 hash_of_name(const struct name_scratch *name) {
    __u64 hash = 1;
    for (__u32 i = 0; i < sizeof *name / 8; i++)
        hash = unwind_mix(hash, ((const __u64 *)name)[i]);
    return hash;
}

INLINE __u64 append_name(const struct name_scratch *name) {
    struct python_names *names = bpf_map_lookup_elem(&python_names, ON_STACK(0U));
    __u64 function = name->head.function.bytes, file = name->head.file.bytes;
    __u64 words = (sizeof name->head + function + file + 7) / 8;
    __u64 number = __sync_fetch_and_add(&python_name_words, words) + 1;
    barrier_var(function);
    barrier_var(file);
    barrier_var(number);
    if (!names || number >= PYTHON_NAME_WORDS || function > PYTHON_FUNCTION_BYTES ||
        file > PYTHON_FILE_BYTES)
        return 0;
    __u8 *kept = (__u8 *)&names->words[number];
    bpf_probe_read_kernel(kept, sizeof name->head + function, name);
    bpf_probe_read_kernel(kept + sizeof name->head + function, file, name->file);
    barrier_release();
    return number;
}

// 0 when there is no room. A name that two threads add at once is kept twice, which does no harm.
INLINE __u64 number_of_name(const struct name_scratch *name) {
    __u64 hash = hash_of_name(name), tag = hash << PYTHON_NAME_BITS, *slot = 0;
    for (__u32 i = 0; i < NAME_INDEX_PROBES; i++) {
        __u32 index = ((hash >> (64 - NAME_INDEX_BITS)) + i) % (1 << NAME_INDEX_BITS);
        slot = bpf_map_lookup_elem(&python_name_index, &index);
        __u64 known = slot ? *(volatile __u64 *)slot : 0;
        if (!known)
            break;
        if ((known ^ tag) >> PYTHON_NAME_BITS == 0)
            return known ^ tag;
    }
    __u64 number = append_name(name);
    if (!number)
        __sync_fetch_and_add(&python_names_refused, 1);
    else if (slot)
        *slot = tag | number;
    return number;
}

// 0 if they cannot be read, as on a page that has been swapped out.
INLINE __u64 number_names_at(struct task_struct *task, const struct python_process *python,
                             struct name_scratch *name, __u64 function, __u64 file) {
    for (__u32 i = 0; i < sizeof *name / 8; i++)
        ((volatile __u64 *)name)[i] = 0;
    name->head.function =
        python_read_text(task, python, function, name->function, sizeof name->function, false);
    name->head.file = python_read_text(task, python, file, name->file, sizeof name->file, true);
    return name->head.function.width ? number_of_name(name) : 0;
}

INLINE __u64 python_frame(__u64 number, __u32 line) {
    return (__u64)FRAME_PYTHON << FRAME_ADDRESS_BITS | number << PYTHON_LINE_BITS |
           (line >> PYTHON_LINE_BITS ? 0 : line);
}

#endif
