// Programs that read code from their own memory, and would take a breakpoint for a part of it.
#ifndef EBPROF_TARGET_SELF_CHECK_H
#define EBPROF_TARGET_SELF_CHECK_H

#include "target/address_space.h"

// The code of Go's FIPS 140 module, if this process checks a MAC of it before main.main runs;
// otherwise an empty extent.
struct extent space_find_checked_code(const struct address_space *space);

// Valgrind translates its client's code, breakpoints included, and never runs the original.
bool space_is_valgrind(const struct address_space *space);

#endif
