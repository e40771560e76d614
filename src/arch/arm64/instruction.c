// Adds to a word's own meaning what only its neighbours show.
#include "arch/instruction.h"

#include "arch/arm64/operands.h"
#include "binary/critical.h"

enum { NEARBY_BYTES = 16 * WORD_BYTES };

static uint32_t written_by(uint32_t word) {
    struct instruction instruction;
    struct effects effects;
    return decode_word(word, 0, &instruction, &effects) ? effects.written : 0;
}

elf_address last_write_to(struct decoder *code, unsigned gpr, elf_address address,
                          elf_address first) {
    word_at(code, first); // So that one view serves the whole way.
    while (address > first && address >= WORD_BYTES) {
        address -= WORD_BYTES;
        uint32_t word = word_at(code, address);
        // Most words can be told apart without decoding.
        if ((rd_of(word) == gpr || bits_of(word, 14, 10) == gpr) && (written_by(word) >> gpr & 1))
            return address;
    }
    return 0;
}

elf_address completed_address(struct decoder *code, elf_address address, elf_address first) {
    uint32_t word = word_at(code, address);
    if (!adds_low_bits(word) || rn_of(word) >= GPR_FP)
        return 0;
    elf_address start = last_write_to(code, rn_of(word), address, first);
    uint32_t page = start ? word_at(code, start) : 0;
    return is_adrp(page) ? address_made(page, start) + low_bits_of(word) : 0;
}

// Hand-written code keeps tables among its instructions, and reaches them by adr.
static bool is_read_through(struct decoder *code, unsigned gpr, elf_address address) {
    struct instruction next;
    struct effects effects;
    for (elf_address at = address; at - address < NEARBY_BYTES; at += WORD_BYTES) {
        if (!decode_word(word_at(code, at), at, &next, &effects))
            return false;
        if (next.has_memory && next.base == gpr)
            return true;
        if (!flow_continues(next.flow) || (effects.written >> gpr & 1))
            return false;
    }
    return false;
}

static void read_address(struct decoder *code, uint32_t word, struct instruction *out) {
    elf_address first = out->address > NEARBY_BYTES ? out->address - NEARBY_BYTES : 0;
    out->target = is_adr(word) ? address_made(word, out->address)
                               : completed_address(code, out->address, first);
    out->has_memory = out->target != 0;
    out->takes_address =
        out->target && !(is_adr(word) && is_read_through(code, rd_of(word), instruction_end(out)));
    // Go's adr names only return addresses, which are reached anyway.
    if (is_adr(word) && object_facts(code->object)->go) {
        out->target = 0;
        out->has_memory = out->takes_address = false;
    }
}

// SP cannot be stored itself, so a copy is.
static bool stores_copy_of_sp(struct decoder *code, uint32_t word, elf_address address) {
    enum { MOV_FROM_SP = 0x110003e0, REACH = 3 };
    bool is_pair = matches(word, 0xfe400000, 0xa8000000);
    if (!is_pair && !matches(word, 0xfec00000, 0xf8000000))
        return false;
    for (unsigned back = 1; back <= REACH; back++) {
        uint32_t copy = word_at(code, address - (uint64_t)back * WORD_BYTES);
        if (matches(copy, 0x7fffffe0, MOV_FROM_SP) && rd_of(copy) != GPR_FP &&
            (rd_of(copy) == rd_of(word) || (is_pair && rd_of(copy) == bits_of(word, 14, 10))))
            return true;
    }
    return false;
}

// To work around errata of the Cortex-A53, linkers move an instruction out of its function, and
// branch there and back. Returns that instruction, or 0.
static uint32_t moved_word(struct object *object, uint32_t word, elf_address address) {
    if (!is_b(word))
        return 0;
    struct decoder veneer = {.object = object};
    elf_address target = branch_target(word, address);
    uint32_t moved = word_at(&veneer, target), back = word_at(&veneer, target + WORD_BYTES);
    if (!is_b(back) || branch_target(back, target + WORD_BYTES) != address + WORD_BYTES ||
        matches(moved, 0x1c000000, 0x14000000))
        return 0;
    return object_extent_at(object, target) != object_extent_at(object, address) ? moved : 0;
}

bool decode(struct decoder *decoder, elf_address address, struct instruction *instruction) {
    size_t size = 0;
    if (address % WORD_BYTES || !decoder_bytes(decoder, address, &size) || size < WORD_BYTES)
        return false;
    uint32_t word = word_at(decoder, address), moved = moved_word(decoder->object, word, address);
    struct effects effects;
    if (!decode_word(moved ?: word, address, instruction, &effects))
        return false;
    if (moved)
        instruction->trap = TRAP_EMULATED;
    if (is_adr(word) || adds_low_bits(word))
        read_address(decoder, word, instruction);
    instruction->stores_sp = stores_copy_of_sp(decoder, word, address);
    struct extent code = {address, address + WORD_BYTES};
    if (object_why_off_limits(decoder->object, code) ||
        object_critical_section(decoder->object, code))
        instruction->trap = TRAP_REFUSED;
    return true;
}

struct effects instruction_effects(struct object *object, elf_address address) {
    uint32_t word = word_at(&(struct decoder){.object = object}, address);
    struct instruction instruction;
    struct effects effects;
    return decode_word(moved_word(object, word, address) ?: word, address, &instruction, &effects)
               ? effects
               : (struct effects){UINT32_MAX, .stores = true, .uses_link = true};
}

struct jump_operand jump_operand_by(int32_t distance) {
    return (struct jump_operand){distance, SAVED_IP};
}

struct jump_operand jump_operand_at(struct object *object, elf_address address) {
    uint32_t word = word_at(&(struct decoder){.object = object}, address);
    return is_register_branch(word) && rn_of(word) != GPR_SP
               ? (struct jump_operand){0, rn_of(word) + 1U}
               : (struct jump_operand){0};
}
