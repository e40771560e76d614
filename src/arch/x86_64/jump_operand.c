#include "arch/x86_64/jump_operand.h"

#include <Zydis/Zydis.h>

// The register's word in the kernel's struct pt_regs, counted from 1; 0 for none.
static __u8 saved_word(ZydisRegister wanted) {
    static const ZydisRegister order[SAVED_REGISTERS] = {
        ZYDIS_REGISTER_R15,       ZYDIS_REGISTER_R14, ZYDIS_REGISTER_R13, ZYDIS_REGISTER_R12,
        ZYDIS_REGISTER_RBP,       ZYDIS_REGISTER_RBX, ZYDIS_REGISTER_R11, ZYDIS_REGISTER_R10,
        ZYDIS_REGISTER_R9,        ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_RCX,
        ZYDIS_REGISTER_RDX,       ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDI, [16] = ZYDIS_REGISTER_RIP,
        [19] = ZYDIS_REGISTER_RSP};
    for (size_t i = 0; wanted != ZYDIS_REGISTER_NONE && i < SAVED_REGISTERS; i++)
        if (order[i] == wanted)
            return (__u8)(i + 1);
    return 0;
}

struct jump_operand jump_operand_at(struct object *object, elf_address address) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    size_t available = 0;
    const uint8_t *bytes = object_bytes(object, address, &available);
    if (!bytes ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, available, &decoded, operands)))
        return (struct jump_operand){0};
    if (operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        return (struct jump_operand){.base = saved_word(operands[0].reg.value)};
    const ZydisDecodedOperandMem *memory = &operands[0].mem;
    if (operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY || decoded.address_width != 64 ||
        memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
        return (struct jump_operand){0};
    int64_t displacement =
        memory->disp.value + (memory->base == ZYDIS_REGISTER_RIP ? decoded.length : 0);
    return (struct jump_operand){(__s32)displacement, saved_word(memory->base),
                                 saved_word(memory->index), memory->scale, true};
}
