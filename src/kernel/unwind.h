// The user-space side of bpf/stacks.h: gives it rules and mappings, and reads its stacks.
#ifndef EBPROF_KERNEL_UNWIND_H
#define EBPROF_KERNEL_UNWIND_H

#include "bpf/wire/unwind.h"
#include "target/address_space.h"

struct bpf_object;
struct unwinder;

// Before loading: sizes the maps for so many distinct stacks. With 0 they are not created.
int unwinder_configure(struct bpf_object *program, uint32_t max_stacks);

// After loading; NULL when out of memory. The program and the images' objects must outlast it.
struct unwinder *unwinder_new(struct bpf_object *program);
void unwinder_free(struct unwinder *unwinder);

// Takes in a process's present code. Call it again whenever the image changes; a forked child has
// its parent's until then. Code whose rules find no room gives cut stacks.
int unwinder_follow(struct unwinder *unwinder, const struct address_space *space,
                    struct ebprof_error *error);

// For a process that has exited. Its stacks can still be read.
void unwinder_forget(struct unwinder *unwinder, int pid);

// How many objects and spaces found no room in the kernel.
uint64_t unwinder_refusals(const struct unwinder *unwinder);

struct raw_stack {
    struct code_location
        frames[STACK_MAX_DEPTH]; // A frame outside every object has its run address.
    // For a frame in a file that was never read, its name; the frame then has an offset in it.
    const char *unread_files[STACK_MAX_DEPTH];
    size_t depth;
    bool complete;
};

// False when the kernel has no stack of this ID.
bool unwinder_read_stack(struct unwinder *unwinder, uint64_t id, struct raw_stack *stack);

#endif
