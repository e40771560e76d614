// The one store of stacks. The programs' unwinder keeps each distinct stack once, under an ID; this
// gives it the rules to walk by, and turns IDs into frames for whichever feature has them.
#ifndef EBPROF_STACKS_STACKS_H
#define EBPROF_STACKS_STACKS_H

#include "bpf/wire/python.h"
#include "ebprof/profile.h"
#include "kernel/stack_maps.h"
#include "stacks/frame.h"

struct stacks;

// Once the programs are loaded. NULL when out of memory.
struct stacks *stacks_new(const struct programs *programs);
void stacks_free(struct stacks *stacks);

// Call it again whenever the process's code changes; a forked child has its parent's until then.
// False when out of memory.
bool stacks_add_process(struct stacks *stacks, const struct address_space *space);

// For a process that has exited. Its stacks can still be read.
void stacks_remove_process(struct stacks *stacks, int pid);

// For objects that are about to be closed. Their frames in stored stacks keep their names.
void stacks_forget(struct stacks *stacks, struct object *const *objects, size_t count);

// How many objects and processes found no room in the kernel, and so have cut stacks.
uint64_t stacks_refusals(const struct stacks *stacks);

struct stack {
    struct stack_frame frames[STACK_MAX_DEPTH + PYTHON_MAX_ENTRIES]; // Innermost first.
    size_t depth;
    bool complete, has_python;
    int pid; // The first process that had it.
};

// It lasts until the next call. An ID that the kernel does not know gives no frames.
const struct stack *stacks_read(struct stacks *stacks, uint64_t id);

// Whether a frame is the interpreter's own, in a stack that has Python's.
bool stacks_in_interpreter(const struct stacks *stacks, const struct stack *stack, size_t depth);

// Appends the names of one of a stack's frames. False when out of memory.
bool stacks_name_frame(struct stacks *stacks, const struct stack *stack, size_t depth,
                       struct ebprof_stack *named);

// Appends the named frames. False when out of memory.
bool stacks_name(struct stacks *stacks, uint64_t id, struct ebprof_stack *named);

// The same for a stack of the kernel's, whose frames come before its thread's. The ID may be 0.
bool stacks_name_kernel(struct stacks *stacks, uint64_t id, struct ebprof_stack *named);

// Says what would name the generated code that has been left unnamed. False when out of memory.
bool stacks_add_warnings(const struct stacks *stacks, struct ebprof_profile *profile);

#endif
