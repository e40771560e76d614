// Functions that only pass their arguments on to another.
#ifndef EBPROF_ARCH_FORWARDING_H
#define EBPROF_ARCH_FORWARDING_H

#include "arch/instruction.h"

struct forwarding {
    struct instruction call; // Or a jump.
    // Which of the callee's arguments each has become; 0 for none. Both count from 1.
    uint8_t arguments[REGISTER_ARGUMENTS + 1];
};

// False unless the function goes straight to a call or a jump whose target the code shows.
bool find_forwarding(struct object *object, elf_address function, struct forwarding *forwarding);

#endif
