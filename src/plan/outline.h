// All that a plan needs from a function's code, which is small enough to keep. Reading code is the
// slow part of planning, and no change to the rest of the input makes an outline wrong.
#ifndef EBPROF_PLAN_OUTLINE_H
#define EBPROF_PLAN_OUTLINE_H

#include "analysis/handlers.h"
#include "analysis/routine.h"
#include "base/table.h"
#include "plan/placement.h"

enum outline_kind {
    OUTLINE_FUNCTION,
    OUTLINE_CALLEE, // Only as the target of tail jumps.
    OUTLINE_CALLER, // Only its `calls`.
    OUTLINE_USDT,   // These two are of a point in the code, and have only `entry`.
    OUTLINE_LINE,
    OUTLINE_INTERPRETER, // As a function, but nearly all of it seems to be one loop.
    OUTLINE_HANDLERS,    // Only its `handlers`.
};

// It is hashed as bytes, so it has no padding.
struct outline_key {
    elf_address address;
    uint32_t arguments; // A bit for each that must be readable.
    uint32_t registers; // These two as in a specification.
    uint8_t keeps;
    bool wants_whole_result;
    uint8_t kind;
    bool wants_result, avoid_calls, avoid_bare_returns;
    bool past_uretprobes, for_uretprobe; // Which of placement.h's entries to choose.
};

struct tail_jump {
    struct probe_point point;
    elf_address target; // 0 when it is unknown.
    bool through_slot;  // `target` is a slot of the global offset table.

    struct jump_operand operand;
};

struct call_site {
    struct probe_point call;
    struct probe_point return_site; // There may be none.
    struct probe_point far_site;    // It may lie beyond a point where other paths merge.
    elf_address return_address;
    elf_address target; // These two as a tail jump's.
    bool through_slot;
    bool is_merge; // Other paths lead to the return address too.
};

struct outline {
    struct outline_key key;
    const char *skipped; // Why it can have no probe at its entry.
    elf_address falls_into;
    bool pops_arguments; // So SP at a return site does not say which call has ended.
    const char *flaw;    // As its body's.
    struct probe_point entry;
    int32_t link_offset; // As a probe's.
    bool is_instant, may_be_unwound;
    bool has_exits; // All can be probed.
    struct probe_points loops, exits;
    LIST(struct tail_jump) tails;
    LIST(struct tail_jump) pointer_calls; // With the tail jumps through pointers.
    LIST(struct call_site) calls;         // By address.
    struct handler_points handlers;
    UT_hash_handle hh;
};

// A table of every object's, which is NULL when empty.
struct outlines;

// NULL when out of memory.
const struct outline *outline_of(struct outlines **all, struct routines *routines,
                                 struct object *object, struct outline_key key);

// For outline_of(). False when out of memory.
bool outline_point(struct code_index *index, struct outline *outline);

// As outline_of(), for an interpreter's loop. An object has only one bytecode.
const struct outline *outline_of_handlers(struct outlines **all, struct routines *routines,
                                          struct object *object, struct outline_key key,
                                          const struct bytecode *bytecode);

// With NULL, every object's. Returns whether there were any.
bool outlines_forget(struct outlines **all, const struct object *object);

#endif
