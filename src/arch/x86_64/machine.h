// What every architecture defines for arch/instruction.h.
#ifndef EBPROF_ARCH_X86_64_MACHINE_H
#define EBPROF_ARCH_X86_64_MACHINE_H

enum {
    RETURN_ADDRESS_BYTES = 8, // What a call pushes.
    LONGEST_INSTRUCTION = 15,
    DIRECT_CALL_BYTES = 5,
    PLT_ALIGNMENT = 8,
    LONGEST_PLT_PREAMBLE = 11, // From the start of an entry to its jump.
    LINK_REGISTERS = 0, // A bit for the one in which a call leaves its return address, if any.
    RETURNS_ARE_EMULATED = 0,
    RULES_COVER_EPILOGUES = 1, // So that they tell whether a frame is open at a jump.
};

// Newer than the oldest headers that the project builds with.
enum { SYS_URETPROBE = 335, SYS_MAP_SHADOW_STACK = 453 };

// Words for the lists in analysis/traits.c.
#define ARCH_STACK_WALKERS " _Ux86_64_getcontext "
#define ARCH_LOADERS " ld-linux-x86-64 ld-musl-x86_64 libc.musl-x86_64 "
#define ARCH_FRAMELESS_CALLEES " "

#endif
