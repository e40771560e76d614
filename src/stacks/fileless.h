// Code that is in no file: the vDSO, and what a JIT has generated.
#ifndef EBPROF_STACKS_FILELESS_H
#define EBPROF_STACKS_FILELESS_H

#include "ebprof/profile.h"
#include "stacks/frame.h"

// Starts as zeros.
struct fileless {
    struct fileless_process *processes;
    size_t ended; // How many of them.
    size_t perf_map_bytes;
};

// Call it again whenever the process's code changes. False when out of memory.
bool fileless_add_process(struct fileless *fileless, const struct address_space *space);
// The latest are remembered.
void fileless_end_process(struct fileless *fileless, int pid);
void fileless_clear(struct fileless *fileless);

// For a run address that no object holds.
struct stack_frame fileless_frame(const struct fileless *fileless, int pid, uint64_t address);

// Appends a STACK_FRAME_VDSO or a STACK_FRAME_GENERATED. False when out of memory.
bool fileless_name(struct fileless *fileless, int pid, const struct stack_frame *frame,
                   struct ebprof_stack *stack);

// Warns, with what would name it, of generated code that has been left without a name.
bool fileless_add_warnings(const struct fileless *fileless, struct ebprof_profile *profile);

#endif
