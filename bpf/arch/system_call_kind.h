#ifndef EBPROF_BPF_ARCH_SYSTEM_CALL_KIND_H
#define EBPROF_BPF_ARCH_SYSTEM_CALL_KIND_H

enum system_call_kind {
    CALL_OTHER, // Or none, as in a page fault.
    CALL_LOCKS,
    CALL_SLEEPS,
    CALL_COMMUNICATES,
    CALL_USES_FILE, // Which may be on a disk, or be a pipe or a terminal.
};

#endif
