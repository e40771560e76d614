// What every architecture defines for arch/instruction.h.
#ifndef EBPROF_ARCH_ARM64_MACHINE_H
#define EBPROF_ARCH_ARM64_MACHINE_H

enum {
    RETURN_ADDRESS_BYTES = 0,
    LONGEST_INSTRUCTION = 4,
    DIRECT_CALL_BYTES = 4,
    PLT_ALIGNMENT = 4,
    LONGEST_PLT_PREAMBLE = 20,
    LINK_REGISTERS = 1 << 30,
    RETURNS_ARE_EMULATED = 1,
    RULES_COVER_EPILOGUES = 0, // Not from LLVM before release 15.
};

enum { SYS_URETPROBE = -1, SYS_MAP_SHADOW_STACK = 453 };

#define ARCH_STACK_WALKERS " _Uaarch64_getcontext "
#define ARCH_LOADERS " ld-linux-aarch64 ld-musl-aarch64 libc.musl-aarch64 "
#define ARCH_FRAMELESS_CALLEES                                            \
    " runtime.morestack runtime.morestack.abi0 runtime.morestack_noctxt " \
    "runtime.morestack_noctxt.abi0 runtime.morestackc runtime.morestackc.abi0 "

#endif
