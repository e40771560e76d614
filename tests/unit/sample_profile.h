// Profiles for tests. Running out of memory aborts.
#ifndef EBPROF_TESTS_SAMPLE_PROFILE_H
#define EBPROF_TESTS_SAMPLE_PROFILE_H

#include "ebprof/report.h"

// Names that would break a page, a spreadsheet, a label, a stack line or a terminal. NULL ends it.
extern const char *const hostile_names[];

// A finished profile with something in every member, the hostile names among its functions. Its
// first functions are forward (the root), conv, relu, warm_only and never_called.
struct ebprof_profile *sample_profile(uint64_t seed);

// Appends a function of /usr/bin/model, with times between `ns` and a quarter more.
struct ebprof_row *sample_function(struct ebprof_profile *profile, const char *name, uint64_t calls,
                                   uint64_t ns, uint64_t *seed);

// Records more such calls in a row.
void sample_calls(struct ebprof_row *row, uint64_t calls, uint64_t ns, uint64_t *seed);

void sample_node(struct ebprof_profile *profile, struct ebprof_tree_node node);

// `frames` are names, innermost first, with spaces between; one after a "!" is the kernel's. They
// are at the lines 10, 20 and so on of app.c.
void sample_stack_time(struct ebprof_profile *profile, const char *function,
                       enum ebprof_cause cause, uint64_t ns, const char *frames);

// Unless `waker_frames` is NULL, the next thread of the call's process ended it.
void sample_wait(struct ebprof_call *call, enum ebprof_cause cause, uint64_t ns, const char *frames,
                 const char *waker_frames);

// What ebprof_profile_write() writes, with a NUL after it. `size` may be NULL. Free it.
char *sample_written(const struct ebprof_profile *profile, struct ebprof_write_options options,
                     size_t *size);

#endif
