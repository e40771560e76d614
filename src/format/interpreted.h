// A profile as people read it: without the frames of an interpreter whose own functions are named.
#ifndef EBPROF_FORMAT_INTERPRETED_H
#define EBPROF_FORMAT_INTERPRETED_H

#include "base/list.h"
#include "ebprof/profile.h"

// It shares all that it has not changed with the whole profile.
struct interpreted_view {
    struct ebprof_profile profile;
    LIST(void *) copies;
    bool failed; // For want of memory.
};

// False when out of memory. Close it either way.
bool interpreted_view_open(struct interpreted_view *view, const struct ebprof_profile *whole);
void interpreted_view_close(struct interpreted_view *view);

bool frame_is_python(const struct ebprof_frame *frame);

// Whether a frame is of Python's standard library, or of an installed package.
bool frame_is_python_library(const struct ebprof_frame *frame);

// The innermost Python frame that is of neither; or NULL.
const struct ebprof_frame *stack_own_python_frame(const struct ebprof_stack *stack);

#endif
