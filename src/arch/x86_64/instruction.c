#include "arch/instruction.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "arch/x86_64/operands.h"
#include "arch/x86_64/stand_in.h"
#include "binary/critical.h"

static ZydisDecoder make_zydis(void) {
    ZydisDecoder zydis;
    ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return zydis;
}

static bool is_one_byte_opcode(const ZydisDecodedInstruction *decoded) {
    return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
           decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
}

static bool has_prefix(const ZydisDecodedInstruction *decoded, uint8_t prefix) {
    for (int i = 0; i < decoded->raw.prefix_count; i++)
        if (decoded->raw.prefixes[i].value == prefix)
            return true;
    return false;
}

static void read_memory_operand(const ZydisDecodedInstruction *decoded, struct instruction *out) {
    const __auto_type raw = &decoded->raw;
    if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) || raw->modrm.mod == 3)
        return;
    out->has_memory = true;
    out->displacement = (int32_t)raw->disp.value;
    if (has_prefix(decoded, 0x64) || has_prefix(decoded, 0x65))
        return;
    bool has_sib = raw->modrm.rm == 4;
    unsigned base = has_sib ? raw->sib.base : raw->modrm.rm;
    if (raw->modrm.mod == 0 && base == 5)
        out->target = (has_sib ? 0 : instruction_end(out)) + (uint64_t)raw->disp.value;
    else if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
             (!has_sib || (raw->sib.index == 4 && !raw->rex.X)))
        out->base = (uint8_t)(base | raw->rex.B << 3);
}

static enum flow indirect_flow(const ZydisDecodedInstruction *decoded,
                               const struct instruction *out, bool call) {
    bool through_slot = out->target && decoded->raw.modrm.rm != 4;
    if (call)
        return through_slot ? FLOW_CALL_SLOT : FLOW_CALL_INDIRECT;
    if (has_prefix(decoded, 0x3e))
        return FLOW_JUMP_TABLE;
    return through_slot ? FLOW_JUMP_SLOT : FLOW_JUMP_INDIRECT;
}

static void read_flow(const ZydisDecodedInstruction *decoded, struct instruction *out) {
    bool call = decoded->mnemonic == ZYDIS_MNEMONIC_CALL;
    if (decoded->raw.imm[0].is_relative) {
        out->target = instruction_end(out) + (uint64_t)decoded->raw.imm[0].value.s;
        out->has_immediate = false;
        out->condition = decoded->opcode & 0xf;
        bool by_flags = decoded->opcode >> 4 == (is_one_byte_opcode(decoded) ? 0x7 : 0x8);
        out->flow = call                                      ? FLOW_CALL
                    : decoded->mnemonic == ZYDIS_MNEMONIC_JMP ? FLOW_JUMP
                    : by_flags                                ? FLOW_BRANCH
                                                              : FLOW_ODD_BRANCH;
        return;
    }
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
    case ZYDIS_MNEMONIC_JMP:
        out->flow = indirect_flow(decoded, out, call);
        if (!out->has_memory)
            out->source = (uint8_t)(decoded->raw.modrm.rm | decoded->raw.rex.B << 3);
        break;
    case ZYDIS_MNEMONIC_RET:
        out->flow = decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ? FLOW_STOP : FLOW_RETURN;
        break;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_IRETQ:
        out->flow = FLOW_STOP;
        break;
    default:
        break;
    }
}

static enum operation operation_of(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return OP_MOVE;
    case ZYDIS_MNEMONIC_LEA:
        return OP_LEA;
    case ZYDIS_MNEMONIC_ADD:
        return OP_ADD;
    case ZYDIS_MNEMONIC_SUB:
        return OP_SUB;
    case ZYDIS_MNEMONIC_XCHG:
        return OP_XCHG;
    case ZYDIS_MNEMONIC_PUSH:
        return OP_PUSH;
    case ZYDIS_MNEMONIC_POP:
        return OP_POP;
    case ZYDIS_MNEMONIC_LEAVE:
        return OP_LEAVE;
    case ZYDIS_MNEMONIC_SYSCALL:
        return OP_SYSCALL;
    default:
        return OP_OTHER;
    }
}

// Reads the registers from the encoding, which spares the decoding of operands.
static void read_registers(const ZydisDecodedInstruction *decoded, struct instruction *out) {
    const __auto_type raw = &decoded->raw;
    if (out->operation == OP_OTHER || !is_one_byte_opcode(decoded) || decoded->operand_width != 64)
        return;
    uint8_t opcode = decoded->opcode;
    uint8_t reg = (uint8_t)(raw->modrm.reg | raw->rex.R << 3);
    uint8_t rm = out->has_memory ? GPR_NONE : (uint8_t)(raw->modrm.rm | raw->rex.B << 3);
    uint8_t in_opcode = (uint8_t)((opcode & 7) | raw->rex.B << 3);
    if (opcode >= 0x50 && opcode <= 0x57)
        out->source = in_opcode;
    else if ((opcode >= 0x58 && opcode <= 0x5f) || (opcode >= 0xb8 && opcode <= 0xbf))
        out->destination = in_opcode;
    else if (opcode >= 0x91 && opcode <= 0x97)
        out->destination = in_opcode, out->source = GPR_AX;
    else if (opcode == 0x01 || opcode == 0x29 || opcode == 0x89)
        out->destination = rm, out->source = reg;
    else if (opcode == 0x03 || opcode == 0x2b || opcode == 0x87 || opcode == 0x8b || opcode == 0x8d)
        out->destination = reg, out->source = rm;
    else if (opcode == 0x81 || opcode == 0x83 || opcode == 0xc7)
        out->destination = rm;
}

// Ordinary work on registers and memory. Whatever traps, repeats, reads the trap flag, may be
// emulated by a hypervisor or can take long is left out.
static bool is_ordinary(const ZydisDecodedInstruction *decoded) {
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
        return is_one_byte_opcode(decoded) && decoded->opcode != 0x9c && decoded->opcode != 0x9d;
    case ZYDIS_CATEGORY_DATAXFER:
        return !is_one_byte_opcode(decoded) || decoded->opcode != 0x8e;
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_LOGICAL_FP:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_SEMAPHORE:
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_X87_ALU:
    case ZYDIS_CATEGORY_SSE:
    case ZYDIS_CATEGORY_AVX:
    case ZYDIS_CATEGORY_AVX2:
    case ZYDIS_CATEGORY_AVX512:
    case ZYDIS_CATEGORY_KMASK:
    case ZYDIS_CATEGORY_BROADCAST:
    case ZYDIS_CATEGORY_VFMA:
    case ZYDIS_CATEGORY_BMI1:
    case ZYDIS_CATEGORY_BMI2:
    case ZYDIS_CATEGORY_LZCNT:
        return true;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_LEA ||
               decoded->mnemonic == ZYDIS_MNEMONIC_LEAVE ||
               decoded->mnemonic == ZYDIS_MNEMONIC_ENDBR64;
    }
}

static bool has_refused_prefix(const ZydisDecodedInstruction *decoded) {
    return has_prefix(decoded, 0xf0) || has_prefix(decoded, 0x2e) || has_prefix(decoded, 0x3e) ||
           has_prefix(decoded, 0x26) || has_prefix(decoded, 0x36);
}

static enum trap_kind trap_kind_of(const ZydisDecodedInstruction *decoded,
                                   const struct instruction *out) {
    if (has_refused_prefix(decoded) || decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
        (out->flow != FLOW_NEXT && has_prefix(decoded, 0x66)) || out->flow == FLOW_ODD_BRANCH ||
        out->flow == FLOW_STOP)
        return TRAP_REFUSED;
    if (out->flow == FLOW_CALL || out->flow == FLOW_JUMP || out->flow == FLOW_BRANCH)
        return TRAP_EMULATED;
    if (out->flow != FLOW_NEXT)
        return out->flow == FLOW_RETURN && out->length == 1 ? TRAP_RETURN : TRAP_OTHER;
    // The kernel takes any 0x90 for a nop, though with a REX prefix it is an exchange.
    if (is_one_byte_opcode(decoded) && decoded->opcode == 0x90)
        return decoded->mnemonic == ZYDIS_MNEMONIC_XCHG ? TRAP_REFUSED : TRAP_EMULATED;
    if (!is_ordinary(decoded))
        return TRAP_REFUSED;
    if (out->operation == OP_PUSH && out->source != GPR_NONE &&
        (out->length == 1 || (out->length == 2 && has_prefix(decoded, 0x41))))
        return TRAP_EMULATED;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_ENDBR64)
        return TRAP_ENDBR;
    if (decoded->mnemonic != ZYDIS_MNEMONIC_NOP)
        return out->operation == OP_MOVE ? TRAP_MOVE : TRAP_OTHER;
    // Recent kernels rewrite a probed nop of these lengths into a call.
    return out->length == 5 || out->length == 10 ? TRAP_REFUSED : TRAP_NOP;
}

static void read_kinds(const uint8_t *bytes, struct instruction *out) {
    out->takes_address = out->operation == OP_LEA;
    out->copies = out->operation == OP_MOVE;
    out->sets_sp = out->destination == GPR_SP || out->operation == OP_PUSH;
    out->stores_sp = out->copies && out->source == GPR_SP && out->has_memory;
    out->is_syscall = out->operation == OP_SYSCALL;
    out->is_modelled = out->flow != FLOW_NEXT || out->operation != OP_OTHER;
    out->is_padding = !out->is_modelled && !out->has_memory && !out->has_immediate &&
                      (bytes[0] == 0xcc || bytes[out->length - 1] == 0x90 ||
                       memmem(bytes, out->length, "\x0f\x1f", 2));
    out->leaves_stack = out->has_memory && !out->takes_address && out->base != GPR_SP;
    out->follows_pointer = out->leaves_stack && !out->target && out->base != GPR_R14;
}

// For what Zydis does not know. `decoded` gets the length of the real instruction.
static bool decode_stand_in(const uint8_t *bytes, size_t size, struct stand_in *stand_in,
                            ZydisDecodedInstruction *decoded, ZydisDecodedOperand *operands) {
    ZydisDecoder zydis = make_zydis();
    if (!stand_in_for(bytes, size, stand_in) ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&zydis, stand_in->bytes, sizeof stand_in->bytes,
                                             decoded, operands)))
        return false;
    decoded->length = (uint8_t)(decoded->length + stand_in->more_bytes);
    if (stand_in->is_opaque)
        decoded->mnemonic = ZYDIS_MNEMONIC_INVALID;
    if (stand_in->is_vector)
        decoded->encoding = ZYDIS_INSTRUCTION_ENCODING_EVEX;
    return decoded->length <= size && decoded->length <= LONGEST_INSTRUCTION;
}

bool decode(struct decoder *decoder, elf_address address, struct instruction *instruction) {
    size_t size;
    const uint8_t *bytes = decoder_bytes(decoder, address, &size);
    if (!bytes)
        return false;
    ZydisDecoder zydis = make_zydis();
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    struct stand_in stand_in;
    bool known = ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&zydis, NULL, bytes, size, &decoded));
    if (!known && !decode_stand_in(bytes, size, &stand_in, &decoded, operands))
        return false;
    *instruction = (struct instruction){
        .address = address,
        .length = decoded.length,
        .immediate = decoded.raw.imm[0].value.s,
        .has_immediate = decoded.raw.imm[0].size != 0,
        .operation = operation_of(decoded.mnemonic),
        .destination = GPR_NONE,
        .source = GPR_NONE,
        .base = GPR_NONE,
    };
    if (decoded.mnemonic != ZYDIS_MNEMONIC_NOP)
        read_memory_operand(&decoded, instruction);
    read_flow(&decoded, instruction);
    read_registers(&decoded, instruction);
    read_kinds(bytes, instruction);
    instruction->is_padding &= known;
    struct extent code = {address, address + decoded.length};
    instruction->trap = !known || object_why_off_limits(decoder->object, code) ||
                                object_critical_section(decoder->object, code)
                            ? TRAP_REFUSED
                            : trap_kind_of(&decoded, instruction);
    return true;
}

static bool decode_fully(struct object *object, elf_address address,
                         ZydisDecodedInstruction *decoded, ZydisDecodedOperand *operands) {
    size_t size = 0;
    const uint8_t *bytes = object_bytes(object, address, &size);
    ZydisDecoder zydis = make_zydis();
    return bytes && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&zydis, bytes, size, decoded, operands));
}

struct effects instruction_effects(struct object *object, elf_address address) {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    struct stand_in stand_in = {0};
    if (!decode_fully(object, address, &decoded, operands)) {
        size_t size = 0;
        const uint8_t *bytes = object_bytes(object, address, &size);
        if (!bytes || !decode_stand_in(bytes, size, &stand_in, &decoded, operands))
            return (struct effects){UINT16_MAX, .stores = true};
    }
    if (stand_in.is_opaque)
        return (struct effects){stand_in.written, !stand_in.may_be_slow,
                                .stores = decoded.raw.modrm.mod != 3};
    // A locked instruction can wait for another CPU, but no probe can go on it either way.
    struct effects effects = {.written = stand_in.written,
                              .brief = is_ordinary(&decoded) ||
                                       decoded.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER};
    for (int i = 0; i < decoded.operand_count; i++) {
        effects.stores |= operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                          (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
                          decoded.mnemonic != ZYDIS_MNEMONIC_PUSH;
        if (operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER ||
            !(operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        ZydisRegister whole =
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operands[i].reg.value);
        if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
            effects.written |= 1U << (whole - ZYDIS_REGISTER_RAX);
    }
    if (decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL)
        effects.written |= 1U << GPR_AX;
    return effects;
}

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

struct jump_operand jump_operand_by(int32_t distance) {
    return (struct jump_operand){.displacement = distance, .base = saved_word(ZYDIS_REGISTER_RIP)};
}

struct jump_operand jump_operand_at(struct object *object, elf_address address) {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!decode_fully(object, address, &decoded, operands))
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
