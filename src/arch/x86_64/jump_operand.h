#ifndef EBPROF_ARCH_X86_64_JUMP_OPERAND_H
#define EBPROF_ARCH_X86_64_JUMP_OPERAND_H

#include "binary/object.h"
#include "bpf/wire/core.h"

// How a BPF program can work out where the indirect jump at an address goes. Zeros if it cannot.
struct jump_operand jump_operand_at(struct object *object, elf_address address);

#endif
