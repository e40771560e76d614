// The numbers of registers and operations in a `struct instruction`.
#ifndef EBPROF_ARCH_X86_64_OPERANDS_H
#define EBPROF_ARCH_X86_64_OPERANDS_H

enum gpr {
    GPR_AX,
    GPR_CX,
    GPR_DX,
    GPR_BX,
    GPR_SP,
    GPR_BP,
    GPR_SI,
    GPR_DI,
    GPR_R8,
    GPR_R9,
    GPR_R10,
    GPR_R11,
    GPR_R14 = 14,
    GPR_NONE = 16
};

// The few operations that show what a function does with its stack.
enum operation {
    OP_OTHER,
    OP_MOVE,
    OP_LEA,
    OP_ADD,
    OP_SUB,
    OP_XCHG,
    OP_PUSH,
    OP_POP,
    OP_LEAVE,
    OP_SYSCALL
};

#endif
