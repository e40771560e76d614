// Empty functions for the calibration to probe, one for each kind of instruction.
#ifndef EBPROF_ARCH_SPECIMENS_H
#define EBPROF_ARCH_SPECIMENS_H

#include "arch/instruction.h"

enum {
    SPECIMEN_BYTES = 64,
    SPECIMEN_URETPROBE = TRAP_REFUSED,
    SPECIMEN_UNPROBED = TRAP_KINDS,
    SPECIMEN_COUNT,
};

extern const uint8_t specimens[SPECIMEN_COUNT][SPECIMEN_BYTES];

// The specimen for TRAP_EMULATED has a second emulated instruction, for the exit's probe.
extern const unsigned SPECIMEN_EXIT_OFFSET;

// What a report calls the cost of such a probe. NULL for TRAP_REFUSED.
const char *trap_name(enum trap_kind kind);

#endif
