// What the processor's ABI decides in an ELF file. Each processor has a header of constants here,
// and a C file with these functions.
#ifndef EBPROF_BINARY_ARCH_ARCH_H
#define EBPROF_BINARY_ARCH_ARCH_H

#ifdef __aarch64__
#include "binary/arch/arm64.h"
#else
#include "binary/arch/x86_64.h"
#endif
#include "binary/cursor.h"
#include "binary/frames.h"

// The word that the PLT entry at `address` jumps through, or that the PLT's header pushes; 0 for
// other code.
elf_address abi_plt_word(const struct object *object, elf_address address);

// Whether a DWARF expression for the CFA is the one that FRAME_PLT stands for.
bool abi_is_plt_expression(struct cursor expression);

// Whether the properties in a GNU note make the processor check branches into the file's code.
bool abi_has_landing_pads(struct cursor properties);

// The rule where a Go function has taken `depth` bytes of stack.
struct frame_rule abi_go_rule(elf_address start, int32_t depth);

// Visits each instruction after an exclusive load, up to its store. Stops, and fails, when `visit`
// does or the code cannot be read.
typedef bool extent_visitor(struct extent code, void *context);
bool abi_each_exclusive(struct object *object, extent_visitor *visit, void *context);

#endif
