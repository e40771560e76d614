// Compilers split a function that begins with a quick test in two, and inline the test in its
// callers, which then call the second part and pass the entry by. That part has a name of its own
// (.part), which a stripped file lacks.
#ifndef EBPROF_ANALYSIS_SPLIT_PART_H
#define EBPROF_ANALYSIS_SPLIT_PART_H

#include "analysis/routine.h"
#include "target/address_space.h"

// Where the function's unnamed second part seems to be, if other code goes there too; otherwise 0.
elf_address find_shared_part(struct routines *routines, struct code_location location);

#endif
