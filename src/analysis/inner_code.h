// Code in the middle of a function, of which a note or a line table gives only the address.
#ifndef EBPROF_ANALYSIS_INNER_CODE_H
#define EBPROF_ANALYSIS_INNER_CODE_H

#include "analysis/body.h"

// As body_read(), for the function that holds an address, which may be in a cold part of it. The
// address is that of an instruction if the body has a vertex there.
bool body_read_around(struct code_index *index, elf_address address, struct body *body);

// Whether control reaches a `nop` at an address. One that only a jump table or an unwinder leads to
// looks like padding, and has no vertex.
bool body_has_nop_at(const struct body *body, elf_address address);

#endif
