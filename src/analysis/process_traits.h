// What a whole process can do, going by what its objects import and contain. These choose how calls
// are paired and whether more code is waited for. No proof of safety rests on their absence.
#ifndef EBPROF_ANALYSIS_PROCESS_TRAITS_H
#define EBPROF_ANALYSIS_PROCESS_TRAITS_H

#include "analysis/routine.h"
#include "target/address_space.h"

struct process_traits {
    bool go;
    bool switches_stacks;
    bool exits_threads;
    bool may_get_code; // By dlopen or exec.
};

// False when out of memory. The code of very large objects is left unread.
bool read_process_traits(struct routines *routines, const struct address_space *space,
                         struct process_traits *traits);

// Whether an object has code that loads SP from elsewhere, or may. -ENOMEM when out of memory.
int object_switches_stacks(struct routines *routines, struct object *object);

// A library that is in most processes, and loads code or switches stacks only for its own ends.
bool is_system_library(const struct object *object);

#endif
