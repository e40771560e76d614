// Where a processor checks the targets of indirect branches, the check is pending until an
// instruction really runs, and the kernel's emulation does not end it. If a function that has no
// landing pads returns by emulated instructions alone, a caller that has them fails the check, and
// dies of SIGILL. So such a *bare* return must be left to the processor.
#ifndef EBPROF_ANALYSIS_BARE_RETURNS_H
#define EBPROF_ANALYSIS_BARE_RETURNS_H

#include "analysis/body.h"
#include "target/address_space.h"

// Whether some of a process's code is checked. With NULL, whether that of any process may be.
bool space_checks_branches(const struct address_space *space);

// Marks them as taking no probe. False when out of memory.
bool body_refuse_bare_returns(struct body *body);

#endif
