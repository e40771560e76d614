// DWARF, the encoding and the kernel's struct pt_regs all number the registers alike.
#include "arch/registers.h"

#include "arch/arm64/operands.h"

static bool is_general(int number) {
    return number >= 0 && number <= GPR_SP;
}

unsigned register_saved_word(int number) {
    return is_general(number) ? (unsigned)number + 1 : 0;
}

uint32_t register_bit(int number) {
    return is_general(number) ? 1U << number : 0;
}

int sp_register(void) {
    return GPR_SP;
}

int argument_register(unsigned index, bool go) {
    return index < (go ? GO_REGISTER_ARGUMENTS : REGISTER_ARGUMENTS) ? (int)index : NO_REGISTER;
}

int result_register(unsigned index, bool go) {
    return go || index < 2 ? argument_register(index, go) : NO_REGISTER;
}

// Go keeps the word at SP for its link register.
int32_t first_stack_argument(bool go) {
    return go ? 8 : 0;
}
