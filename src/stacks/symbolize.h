// Names the frames of a stack. Each address is looked up once, since snapshots come often.
#ifndef EBPROF_STACKS_SYMBOLIZE_H
#define EBPROF_STACKS_SYMBOLIZE_H

#include "ebprof/profile.h"
#include "target/address_space.h"

struct symbolizer;

// NULL when out of memory. The objects of the places that it is given must outlast it.
struct symbolizer *symbolizer_new(void);
void symbolizer_free(struct symbolizer *symbolizer);

// Appends the frames of a place: the functions inlined there, then the one that holds them.
// False when out of memory.
bool symbolize(struct symbolizer *symbolizer, struct code_location location,
               struct ebprof_stack *stack);

// The same for a place in a file of which only the name is known.
bool symbolize_unread(const char *file, uint64_t offset, struct ebprof_stack *stack);

#endif
