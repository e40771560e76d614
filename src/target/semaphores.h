// The kernel finds a USDT probe's semaphore by its offset, in the first writable mapping of that
// part of the file. lld and mold map one page twice, and the wrong copy is writable until the
// loader has finished. A probe that goes in before then is not seen by the program, and cannot be
// removed.
#ifndef EBPROF_TARGET_SEMAPHORES_H
#define EBPROF_TARGET_SEMAPHORES_H

#include "target/address_space.h"

// Gives those of an object's USDT probes a flaw, unless the kernel would now find them in this
// process and, with `in_new_processes`, in any that loads the file later.
void semaphores_screen(const struct address_space *space, struct object *object,
                       bool in_new_processes);

#endif
