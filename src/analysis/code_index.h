// Facts about a whole object that no single function shows: who calls or jumps where, what never
// returns, whose address is taken. Each is worked out once, when it is first asked for.
#ifndef EBPROF_ANALYSIS_CODE_INDEX_H
#define EBPROF_ANALYSIS_CODE_INDEX_H

#include "arch/instruction.h"
#include "arch/scan.h"

// NULL when out of memory.
struct code_index *code_index_new(struct object *object);
void code_index_free(struct code_index *index);
struct object *code_index_object(const struct code_index *index);

// Scans the code, which any question below would otherwise do at once. False if the clock has
// passed the deadline first; the next call goes on from there.
bool code_index_prepare(struct code_index *index, uint64_t deadline_ns);

// These come from a scan of bytes, not of instructions. So none with a long distance is missed,
// but some are no instruction at all: decode before relying on one.
struct reference {
    elf_address source; // Of the opcode, after any prefix.
    enum finding_kind kind;
};
struct references {
    struct reference *items;
    size_t count;
};

// Append to `found`, and return false when out of memory. Jumps within one extent are left out.
bool code_references_to(struct code_index *index, elf_address target, struct references *found);
// Through the PLT or the global offset table.
bool code_references_to_import(struct code_index *index, const char *name,
                               struct references *found);

// To the functions of these names, imported or the object's own. The list ends with NULL.
bool code_references_to_names(struct code_index *index, const char *const *names,
                              struct references *found);

// Whether code in another extent may call, jump to or take the address of this location.
bool code_is_entered_at(struct code_index *index, elf_address address);

struct callers {
    struct references references; // With the short jumps of the function's neighbours.
    bool are_all;                 // They are all calls, and nothing else can reach it.
};
// NULL when out of memory.
const struct callers *code_callers_of(struct code_index *index, elf_address function);

// Some call to it is the last instruction of a function, so the compiler knew that it never
// returns.
bool code_never_returns(struct code_index *index, elf_address function);

// The extents that may hold an instruction that loads or saves SP.
struct extents code_stack_loaders(struct code_index *index);

#endif
