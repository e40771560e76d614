// Empty functions for the calibration to probe, one for each kind of instruction.
#ifndef EBPROF_ARCH_X86_64_CALIBRATION_CODE_H
#define EBPROF_ARCH_X86_64_CALIBRATION_CODE_H

#include "arch/x86_64/instruction.h"

enum {
    SPECIMEN_BYTES = 64,
    // The specimen for TRAP_EMULATED has a second emulated instruction, for the exit's probe.
    SPECIMEN_EXIT_OFFSET = 2,
    SPECIMEN_URETPROBE = TRAP_REFUSED,
    SPECIMEN_UNPROBED = TRAP_KINDS,
    SPECIMEN_COUNT,
};

static const uint8_t specimens[SPECIMEN_COUNT][SPECIMEN_BYTES] = {
    [TRAP_EMULATED] = {0x53, 0x5b, 0xeb, 0x00, 0xc3}, // push %rbx; pop %rbx; jmp 1f; 1: ret
    [TRAP_RETURN] = {0xc3},                           // ret
    [TRAP_MOVE] = {0x48, 0x89, 0xf8, 0xc3},           // mov %rdi,%rax; ret
    [TRAP_ENDBR] = {0xf3, 0x0f, 0x1e, 0xfa, 0xc3},    // endbr64; ret
    [TRAP_NOP] = {0x0f, 0x1f, 0x00, 0xc3},            // nopl (%rax); ret
    [TRAP_OTHER] = {0x48, 0x85, 0xff, 0xc3},          // test %rdi,%rdi; ret
    [SPECIMEN_URETPROBE] = {0x53, 0x5b, 0xc3},        // push %rbx; pop %rbx; ret
    [TRAP_INSTANT] = {0x53, 0x5b, 0xc3},
    [SPECIMEN_UNPROBED] = {0x53, 0x5b, 0xc3},
};

#endif
