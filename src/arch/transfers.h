// Follows a pointer from register to register, and through the stack. Registers are numbered as in
// struct effects.
#ifndef EBPROF_ARCH_TRANSFERS_H
#define EBPROF_ARCH_TRANSFERS_H

#include "arch/instruction.h"

enum { MAX_TRANSFERS = 2 };

// A register, or with `in_memory` the word at an offset from where it points.
struct word_place {
    int32_t offset;
    uint8_t base;
    bool in_memory;
};

struct transfer {
    struct word_place from, to;
};

// The whole words that an instruction copies unchanged. Returns how many.
size_t instruction_transfers(struct object *object, const struct instruction *instruction,
                             struct transfer transfers[MAX_TRANSFERS]);

// For a place in memory. It knows only of writes that go through the same register.
bool instruction_may_overwrite(struct object *object, const struct instruction *instruction,
                               struct word_place place);

bool is_stack_register(unsigned number); // SP, or the frame pointer.
uint32_t registers_kept_by_calls(void);

// How a BPF program can read the word.
struct word_operand operand_of_place(struct word_place place);

#endif
