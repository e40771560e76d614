// A summary of one extent of code: what it does itself, and what it calls. It does not depend on
// the process, so it is kept from one plan to the next.
#ifndef EBPROF_ANALYSIS_ROUTINE_H
#define EBPROF_ANALYSIS_ROUTINE_H

#include "analysis/code_index.h"
#include "analysis/traits.h"

struct callee {
    elf_address address; // Of the code, or of the slot that points at it.
    bool through_slot;
    bool by_jump;
    bool is_part; // Of the same function.
    bool final;   // It is known not to return.
};

struct routine {
    unsigned traits;
    LIST(struct callee) callees;
    LIST(elf_address) pointers; // The functions whose addresses it takes.
};

struct routines;

struct routines *routines_new(void);
void routines_free(struct routines *routines);
// For an object that is about to be closed.
void routines_forget(struct routines *routines, const struct object *object);
// NULL when out of memory.
struct code_index *routines_index(struct routines *routines, struct object *object);
// As code_index_prepare(). Running out of memory is left for the next question to report.
bool routines_prepare(struct routines *routines, struct object *object, uint64_t deadline_ns);

// Of the extent that holds an address. NULL when out of memory.
const struct routine *routine_at(struct routines *routines, struct object *object,
                                 elf_address address);

#endif
