#include "fetch/emit.h"

static struct fetch_step *last_step(const struct emitter *emitter) {
    struct fetch *program = &emitter->out->program;
    return program->step_count ? &program->steps[program->step_count - 1] : NULL;
}

static void append(struct emitter *emitter, enum fetch_operation operation, int64_t operand,
                   enum fetch_slot slot, unsigned size) {
    struct fetch *program = &emitter->out->program;
    const struct fetch_step *last = last_step(emitter);
    emitter->out->needs.memory |=
        operation >= FETCH_LOAD && !(last && last->operation == FETCH_ADD_SP);
    emitter->out->needs.stack |= operation == FETCH_ADD_SP;
    if ((operation == FETCH_LOAD || operation == FETCH_FOLLOW) && last &&
        last->operation == FETCH_FOLLOW) {
        operand += last->operand;
        program->step_count--;
    }
    emitter->is_too_long |= program->step_count == FETCH_STEPS || operand != (int32_t)operand;
    if (!emitter->is_too_long && (operand || operation != FETCH_ADD))
        program->steps[program->step_count++] =
            (struct fetch_step){(int32_t)operand, operation, slot, (uint16_t)size};
}

void emit(struct emitter *emitter, enum fetch_operation operation, int64_t operand, unsigned size) {
    append(emitter, operation, operand, 0, size);
}

void emit_aside(struct emitter *emitter, enum fetch_operation operation, int64_t operand,
                enum fetch_slot slot) {
    append(emitter, operation, operand, slot, sizeof(uint64_t));
}

void emit_constant(struct emitter *emitter, uint64_t value) {
    int32_t low = (int32_t)value;
    emit(emitter, FETCH_ADD, (int32_t)((value - (uint64_t)(int64_t)low) >> 32), 32);
    emit(emitter, FETCH_ADD, low, 0);
}

void emit_entry_register(struct emitter *emitter, int number) {
    emit(emitter, FETCH_ADD_KEPT, 0, 0);
    emitter->out->program.kept_word = (uint16_t)register_saved_word(number);
    emitter->out->needs.entry_registers |= register_bit(number);
}

void emit_register(struct emitter *emitter, int number, unsigned scale) {
    if (number == sp_register()) {
        emit(emitter, FETCH_ADD_SP, 0, 0);
    } else if (number != NO_REGISTER) {
        emit(emitter, FETCH_ADD_REGISTER, register_saved_word(number), scale);
        emitter->out->needs.registers |= register_bit(number);
    }
}

void emit_address(struct emitter *emitter, elf_address address) {
    emit(emitter, FETCH_ADD_START, (int64_t)(address - emitter->location.address), 0);
}

void emit_bits(struct emitter *emitter, unsigned first, unsigned count, bool is_signed) {
    if (count < 64)
        emit(emitter, is_signed ? FETCH_SIGNED_BITS : FETCH_BITS, first, count);
}

void emit_width(struct emitter *emitter, unsigned bytes, bool is_signed) {
    const struct fetch_step *last = last_step(emitter);
    if (is_signed || !last || last->operation != FETCH_LOAD || last->size > bytes)
        emit_bits(emitter, 0, 8 * bytes, is_signed);
}
