// What a whole process can do, going by what its objects import and contain.
#ifndef EBPROF_ANALYSIS_PROCESS_TRAITS_H
#define EBPROF_ANALYSIS_PROCESS_TRAITS_H

#include "analysis/routine.h"
#include "target/address_space.h"

enum { REASON_SIZE = 160 };

struct process_traits {
    char not_plain[REASON_SIZE]; // Why it may unwind or switch stacks; empty for plain C.
    bool go;
    bool switches_stacks;
    bool uses_signal_stack, sets_handlers;
    bool cancels_threads, sets_cancel_type, exits_threads;
    bool may_use_seccomp, forks;
    bool points_at_return_reader; // Some pointer may lead to a function such as dlsym.
    bool may_get_code;            // By dlopen or exec.
};

// False when out of memory.
bool read_process_traits(struct routines *routines, const struct address_space *space,
                         struct process_traits *traits);

#endif
