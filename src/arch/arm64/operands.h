// The numbers of registers and operations in a `struct instruction`, and the words around one.
#ifndef EBPROF_ARCH_ARM64_OPERANDS_H
#define EBPROF_ARCH_ARM64_OPERANDS_H

#include <string.h>

#include "arch/instruction.h"
#include "binary/arch/arm64_code.h"

// In an encoding, 31 is SP or the zero register, as the instruction has it.
enum gpr { GPR_GOROUTINE = 28, GPR_FP, GPR_LINK, GPR_SP, GPR_NONE };

// The few operations that show what a function does with its stack. A load or a store also adds
// its `displacement` to its `base`.
enum operation {
    OP_OTHER,
    OP_ADD,    // `destination` is `source` plus `immediate`, which is 0 in a move.
    OP_DERIVE, // It is `source`, rounded or changed by another register.
    OP_LOAD,   // Into `destination`, and for a pair into `source` too.
};

// 0, which is no instruction, outside the file's segments.
static inline uint32_t word_at(struct decoder *code, elf_address address) {
    size_t available = 0;
    const uint8_t *bytes = decoder_bytes(code, address, &available);
    uint32_t word = 0;
    if (bytes && available >= sizeof word)
        memcpy(&word, bytes, sizeof word);
    return word;
}

// What one word says by itself. False if it is no instruction.
bool decode_word(uint32_t word, elf_address address, struct instruction *instruction,
                 struct effects *effects);

// The nearest instruction before an address that writes a register, going by the order in the file
// and no further back than `first`; 0 if there is none.
elf_address last_write_to(struct decoder *code, unsigned gpr, elf_address address,
                          elf_address first);

// The address that the instruction here makes of an earlier adrp's, or 0.
elf_address completed_address(struct decoder *code, elf_address address, elf_address first);

#endif
