// Option structs start with their size, so that a caller and the library can be of any two
// releases.
#ifndef EBPROF_API_OPTIONS_H
#define EBPROF_API_OPTIONS_H

#include <ebprof/common.h>

// Copies a caller's option struct into ours, with zero for the options that it lacks. Refuses NULL,
// a struct with no size, and a larger one that sets an option which this release does not know.
int options_copy(void *ours, size_t our_size, const void *theirs, struct ebprof_error *error);

#endif
