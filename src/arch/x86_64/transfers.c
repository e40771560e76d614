#include "arch/transfers.h"

#include "arch/x86_64/operands.h"

enum { WORD_BYTES = 8, VECTOR_BYTES = 16 };

size_t instruction_transfers(struct object *object, const struct instruction *instruction,
                             struct transfer transfers[MAX_TRANSFERS]) {
    (void)object;
    struct word_place memory = {instruction->displacement, instruction->base, true};
    struct word_place from = {.base = instruction->source}, to = {.base = instruction->destination};
    transfers[0] =
        (struct transfer){from.base == GPR_NONE ? memory : from, to.base == GPR_NONE ? memory : to};
    return instruction->copies && !instruction->has_immediate && transfers->from.base != GPR_NONE &&
           transfers->to.base != GPR_NONE &&
           !(transfers->from.in_memory && transfers->to.in_memory);
}

bool instruction_may_overwrite(struct object *object, const struct instruction *instruction,
                               struct word_place place) {
    (void)object;
    int64_t distance = (int64_t)instruction->displacement - place.offset;
    return instruction->has_memory && instruction->base == place.base &&
           (instruction->destination == GPR_NONE || instruction->operation == OP_XCHG) &&
           distance > -VECTOR_BYTES && distance < WORD_BYTES;
}

bool is_stack_register(unsigned number) {
    return number == GPR_SP || number == GPR_BP;
}

uint32_t registers_kept_by_calls(void) {
    enum { R12_TO_R15 = 0xf000 };
    return 1U << GPR_BX | 1U << GPR_SP | 1U << GPR_BP | R12_TO_R15;
}

struct word_operand operand_of_place(struct word_place place) {
    static const __u8 saved_words[GPR_NONE] = {11, 12, 13, 6, 20, 5, 14, 15,
                                               10, 9,  8,  7, 4,  3, 2,  1};
    return (struct word_operand){place.offset, saved_words[place.base % GPR_NONE], place.in_memory};
}
