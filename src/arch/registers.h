// The general registers, by their DWARF numbers, and where calling conventions put words.
#ifndef EBPROF_ARCH_REGISTERS_H
#define EBPROF_ARCH_REGISTERS_H

#include "binary/variables.h"

// Its word among the registers that BPF saves, counted from 1; 0 unless it is a general register.
unsigned register_saved_word(int number);

// Its bit in `struct effects`.
uint32_t register_bit(int number);

int sp_register(void);

// These count from 0, and give NO_REGISTER past the last.
int argument_register(unsigned index, bool go);
int result_register(unsigned index, bool go);

// From SP at an entry to the first argument that found no register.
int32_t first_stack_argument(bool go);

#endif
