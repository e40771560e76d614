#include "arch/registers.h"

#include "arch/instruction.h"
#include "arch/x86_64/operands.h"

enum { AX, DX, CX, BX, SI, DI, BP, SP, R8, R9, R10, R11, GENERAL_REGISTERS = 16 };

static bool is_general(int number) {
    return number >= 0 && number < GENERAL_REGISTERS;
}

unsigned register_saved_word(int number) {
    static const uint8_t words[GENERAL_REGISTERS] = {11, 13, 12, 6, 14, 15, 5, 20,
                                                     10, 9,  8,  7, 4,  3,  2, 1};
    return is_general(number) ? words[number] : 0;
}

uint32_t register_bit(int number) {
    static const uint8_t low[R8] = {GPR_AX, GPR_DX, GPR_CX, GPR_BX, GPR_SI, GPR_DI, GPR_BP, GPR_SP};
    return is_general(number) ? 1U << (number < R8 ? low[number] : number) : 0;
}

int sp_register(void) {
    return SP;
}

int argument_register(unsigned index, bool go) {
    static const int of_c[] = {DI, SI, DX, CX, R8, R9};
    static const int of_go[] = {AX, BX, CX, DI, SI, R8, R9, R10, R11};
    if (go)
        return index < COUNT_OF(of_go) ? of_go[index] : NO_REGISTER;
    return index < COUNT_OF(of_c) ? of_c[index] : NO_REGISTER;
}

int result_register(unsigned index, bool go) {
    return go ? argument_register(index, true) : index == 0 ? AX : index == 1 ? DX : NO_REGISTER;
}

int32_t first_stack_argument(bool go) {
    (void)go;
    return RETURN_ADDRESS_BYTES;
}
