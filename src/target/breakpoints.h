// Every instruction that has had a probe in a command, with the file's bytes around it.
//
// A program that copies its code copies the breakpoints too, and the kernel takes those for the
// program's own. They are known again by the bytes around them, wherever the copy lies, and get the
// file's bytes back. That is the only write that ebprof makes to a target's memory.
//
// Any thread may call these.
#ifndef EBPROF_TARGET_BREAKPOINTS_H
#define EBPROF_TARGET_BREAKPOINTS_H

#include "target/address_space.h"

struct breakpoints;

// NULL when out of memory.
struct breakpoints *breakpoints_new(void);
void breakpoints_free(struct breakpoints *self);

// Before the probe is attached. False when out of memory.
bool breakpoints_add(struct breakpoints *self, struct code_location location);

// For an object that is about to be closed.
void breakpoints_forget(struct breakpoints *self, const struct object *object);

// For a process that has trapped at this address. If that was at a copy of one of ours, restores it
// and the others in that copy, and returns true.
bool breakpoints_restore_at(struct breakpoints *self, int pid, struct run_address address);

// Looks through all the code that the process has made, and returns whether it restored any.
bool breakpoints_restore_all(struct breakpoints *self, int pid);

// How many have been restored so far.
uint64_t breakpoints_restored(const struct breakpoints *self);

#endif
