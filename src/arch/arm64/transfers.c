#include "arch/transfers.h"

#include "arch/arm64/operands.h"
#include "arch/registers.h"

enum { SLOT_BYTES = 8, ZERO_REGISTER = 31 };

// A load or a store of one or two whole registers, which leaves its base as it is.
struct access {
    struct word_place place;
    uint8_t registers[MAX_TRANSFERS];
    size_t count; // 0 for any other instruction.
    bool loads;
};

static uint32_t word_of(struct object *object, const struct instruction *instruction) {
    return word_at(&(struct decoder){.object = object}, instruction->address);
}

static int32_t signed_field(uint32_t word, unsigned lowest, unsigned bits) {
    return (int32_t)(word << (32 - lowest - bits)) >> (32 - bits);
}

static struct access access_of(uint32_t word) {
    struct access access = {
        {0, word >> 5 & 31, true}, {word & 31, word >> 10 & 31}, 1, word >> 22 & 1};
    if ((word & 0xff800000) == 0xf9000000) { // ldr, str
        access.place.offset = (int32_t)(word >> 10 & 0xfff) * SLOT_BYTES;
    } else if ((word & 0xffa00c00) == 0xf8000000) { // ldur, stur
        access.place.offset = signed_field(word, 12, 9);
    } else if ((word & 0xff800000) == 0xa9000000) { // ldp, stp
        access.place.offset = signed_field(word, 15, 7) * SLOT_BYTES;
        access.count = 2;
    } else {
        access.count = 0;
    }
    return access;
}

size_t instruction_transfers(struct object *object, const struct instruction *instruction,
                             struct transfer transfers[MAX_TRANSFERS]) {
    uint32_t word = word_of(object, instruction);
    if ((word & 0xffe0ffe0) == 0xaa0003e0) { // mov
        transfers[0] = (struct transfer){{.base = word >> 16 & 31}, {.base = word & 31}};
        return transfers[0].from.base != ZERO_REGISTER && transfers[0].to.base != ZERO_REGISTER;
    }
    struct access access = access_of(word);
    size_t count = 0;
    for (size_t i = 0; i < access.count; i++, access.place.offset += SLOT_BYTES) {
        struct word_place reg = {.base = access.registers[i]};
        if (reg.base != ZERO_REGISTER)
            transfers[count++] = access.loads ? (struct transfer){access.place, reg}
                                              : (struct transfer){reg, access.place};
    }
    return count;
}

// A store of any other kind may be anywhere.
bool instruction_may_overwrite(struct object *object, const struct instruction *instruction,
                               struct word_place place) {
    uint32_t word = word_of(object, instruction);
    struct access access = access_of(word);
    bool uses_memory = (word & 0x0a000000) == 0x08000000;
    int64_t distance = (int64_t)place.offset - access.place.offset;
    return uses_memory && !access.loads && access.place.base == place.base &&
           (!access.count ||
            (distance > -SLOT_BYTES && distance < (int64_t)access.count * SLOT_BYTES));
}

bool is_stack_register(unsigned number) {
    return number == GPR_SP || number == GPR_FP;
}

uint32_t registers_kept_by_calls(void) {
    enum { X19_TO_X29 = 0x7ff << 19 };
    return X19_TO_X29 | 1U << GPR_SP;
}

struct word_operand operand_of_place(struct word_place place) {
    return (struct word_operand){place.offset, (__u16)register_saved_word(place.base),
                                 place.in_memory};
}
