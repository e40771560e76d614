// Appends steps to a program, and notes what they need.
#ifndef EBPROF_FETCH_EMIT_H
#define EBPROF_FETCH_EMIT_H

#include "fetch/compile.h"

struct emitter {
    struct code_location location;
    const struct fetch_site *site;
    struct compiled_fetch *out;
    struct ebprof_error *error;
    bool is_too_long; // Or an operand is too large.
};

void emit(struct emitter *emitter, enum fetch_operation operation, int64_t operand, unsigned size);
void emit_aside(struct emitter *emitter, enum fetch_operation operation, int64_t operand,
                enum fetch_slot slot);

// These add to the number.
void emit_constant(struct emitter *emitter, uint64_t value);
void emit_entry_register(struct emitter *emitter, int number); // At an exit.
void emit_register(struct emitter *emitter, int number, unsigned scale);
void emit_address(struct emitter *emitter, elf_address address);

// Does nothing for a whole word.
void emit_bits(struct emitter *emitter, unsigned first, unsigned count, bool is_signed);

// Nothing is needed to leave off the bytes that a load has not read.
void emit_width(struct emitter *emitter, unsigned bytes, bool is_signed);

#endif
