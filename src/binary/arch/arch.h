// What the processor's ABI decides in an ELF file. Each processor has a header of constants here,
// and a C file with these functions.
#ifndef EBPROF_BINARY_ARCH_ARCH_H
#define EBPROF_BINARY_ARCH_ARCH_H

#include "binary/arch/x86_64.h"
#include "binary/cursor.h"
#include "binary/frames.h"

// The word that the PLT entry at `address` jumps through, or that the PLT's header pushes; 0 for
// other code.
elf_address abi_plt_word(const struct object *object, elf_address address);

// Whether a DWARF expression for the CFA is the one that FRAME_PLT stands for.
bool abi_is_plt_expression(struct cursor expression);

// The rule where a Go function has taken `depth` bytes of stack.
struct frame_rule abi_go_rule(elf_address start, int32_t depth);

#endif
