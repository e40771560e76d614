// x86-64 instructions, as the planner needs to know them.
#ifndef EBPROF_ARCH_INSTRUCTION_H
#define EBPROF_ARCH_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>

#include "base/address.h"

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

enum flow {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_CALL_SLOT, // Through the word at `target`.
    FLOW_CALL_INDIRECT,
    FLOW_JUMP,
    FLOW_JUMP_SLOT,
    FLOW_JUMP_INDIRECT,
    FLOW_JUMP_TABLE, // Indirect, and marked as staying in its function.
    FLOW_BRANCH,
    FLOW_ODD_BRANCH, // loop, jrcxz, xbegin: they do not go by the flags.
    FLOW_RETURN,
    FLOW_STOP,
};

// What the kernel does with a probe on an instruction. Every kernel emulates the first kind. The
// others it single-steps, at ten times the cost, unless it has learnt to emulate one of them; so
// each is calibrated apart.
enum trap_kind {
    TRAP_EMULATED,
    TRAP_RETURN,
    TRAP_MOVE,
    TRAP_ENDBR,
    TRAP_NOP,
    TRAP_OTHER,
    TRAP_REFUSED, // By the kernel, or by us because stepping it could change what it does.
    TRAP_INSTANT, // Of a site: emulated, and a whole call, which takes the program less work.
    TRAP_KINDS,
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

struct instruction {
    elf_address address;
    elf_address target; // Of a direct branch, or of a memory operand without a base register.
    int64_t immediate;
    int32_t displacement;
    uint8_t length;
    uint8_t flow;
    uint8_t trap;
    uint8_t condition;
    uint8_t operation;
    uint8_t destination, source; // Of an operation on 64-bit registers; otherwise GPR_NONE.
    uint8_t base;                // Of a memory operand without an index; otherwise GPR_NONE.
    bool has_memory, has_immediate;
};

// False when the bytes are no instruction.
bool instruction_decode(const uint8_t *bytes, size_t size, elf_address address,
                        struct instruction *instruction);

static inline elf_address instruction_end(const struct instruction *instruction) {
    return instruction->address + instruction->length;
}

static inline bool flow_is_call(enum flow flow) {
    return flow == FLOW_CALL || flow == FLOW_CALL_SLOT || flow == FLOW_CALL_INDIRECT;
}

static inline bool flow_continues(enum flow flow) {
    return flow == FLOW_NEXT || flow == FLOW_BRANCH || flow == FLOW_ODD_BRANCH ||
           flow_is_call(flow);
}

static inline bool flow_jumps_directly(enum flow flow) {
    return flow == FLOW_JUMP || flow == FLOW_BRANCH || flow == FLOW_ODD_BRANCH;
}

// This takes a full decoding, which is several times slower.
struct effects {
    uint16_t written; // A bit for each general register.
    bool brief;       // It takes a few cycles, so leaving it out of a time changes nothing.
};
struct effects instruction_effects(const uint8_t *bytes, size_t size);

// The registers that hold the arguments in a mask, counted from bit 0.
uint16_t argument_registers(uint32_t arguments, bool go);
uint16_t result_registers(bool go);

#endif
