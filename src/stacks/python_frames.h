// Names the frames of Python functions, from the names that the programs have copied.
#ifndef EBPROF_STACKS_PYTHON_FRAMES_H
#define EBPROF_STACKS_PYTHON_FRAMES_H

#include "ebprof/profile.h"
#include "kernel/python_maps.h"

#define PYTHON_GIL_WAIT "[waiting for the GIL]"

bool python_frame_is_gil(uint64_t word);

// Appends a FRAME_PYTHON. `names` may be NULL. False when out of memory.
bool python_frame_name(const struct python_names *names, uint64_t word, struct ebprof_stack *stack);

#endif
