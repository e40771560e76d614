#ifndef EBPROF_BINARY_ARCH_X86_64_H
#define EBPROF_BINARY_ARCH_X86_64_H

#include <elf.h>

#define ABI_NAME "x86-64"
#define ABI_CGO_CALL_BASE FRAME_RECORD // Of runtime.asmcgocall.

// What lies just before the code that restarts a restartable sequence.
#define ABI_RSEQ_SIGNATURE 0x53053053U

enum {
    ABI_MACHINE = EM_X86_64,

    RELOCATION_ABSOLUTE = R_X86_64_64,
    RELOCATION_GLOB_DAT = R_X86_64_GLOB_DAT,
    RELOCATION_JUMP_SLOT = R_X86_64_JUMP_SLOT,
    RELOCATION_RELATIVE = R_X86_64_RELATIVE,
    RELOCATION_IRELATIVE = R_X86_64_IRELATIVE,
    ABI_RESERVED_SLOTS = 3,  // The loader's words at DT_PLTGOT.
    ABI_PLT_HEADER_SLOT = 1, // The one of them that the PLT's header uses first.

    DWARF_REGISTER_FP2 = 3, // RBX
    DWARF_REGISTER_FP = 6,
    DWARF_REGISTER_SP = 7,
    DWARF_REGISTER_RETURN = 16,
    ABI_RETURN_ADDRESS_SIZE = 8, // What a call pushes.
    ABI_SHORTEST_INSTRUCTION = 1,
    ABI_GO_1_17_USES_REGISTERS = 1,
};

#endif
