// Empty functions for the calibration to probe, one for each kind of instruction.
#ifndef EBPROF_ARCH_X86_64_CALIBRATION_CODE_H
#define EBPROF_ARCH_X86_64_CALIBRATION_CODE_H

#include "arch/x86_64/instruction.h"

enum {
    SPECIMEN_BYTES = 64,
    // The specimen for PROBE_EMULATED has a second emulated instruction, for the exit's probe.
    SPECIMEN_EXIT_OFFSET = 2,
    SPECIMEN_HOOKED = PROBE_REFUSED,
    SPECIMEN_UNPROBED = PROBE_KINDS,
    SPECIMEN_COUNT,
};

static const uint8_t specimens[SPECIMEN_COUNT][SPECIMEN_BYTES] = {
    [PROBE_EMULATED] = {0x53, 0x5b, 0xeb, 0x00, 0xc3}, // push %rbx; pop %rbx; jmp 1f; 1: ret
    [PROBE_RETURN] = {0xc3},                           // ret
    [PROBE_MOVE] = {0x48, 0x89, 0xf8, 0xc3},           // mov %rdi,%rax; ret
    [PROBE_ENDBR] = {0xf3, 0x0f, 0x1e, 0xfa, 0xc3},    // endbr64; ret
    [PROBE_NOP] = {0x0f, 0x1f, 0x00, 0xc3},            // nopl (%rax); ret
    [PROBE_OTHER] = {0x48, 0x85, 0xff, 0xc3},          // test %rdi,%rdi; ret
    [SPECIMEN_HOOKED] = {0x53, 0x5b, 0xc3},            // push %rbx; pop %rbx; ret
    [PROBE_INSTANT] = {0x53, 0x5b, 0xc3},
    [SPECIMEN_UNPROBED] = {0x53, 0x5b, 0xc3},
};

#endif
