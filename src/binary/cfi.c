// Runs call frame instructions for the four columns that a frame rule needs.
//
// libdw's evaluator does not suit untrusted files: it allocates a row as wide as any register
// number that it meets, and starts an entry afresh for each row. The tests hold this one to its
// answers.
#include <dwarf.h>

#include "binary/eh_frame.h"

enum { REMEMBERED_LIMIT = 16, OPERAND_MASK = 0x3f };

enum saved { SAVED_SAME, SAVED_UNDEFINED, SAVED_AT_CFA, SAVED_AT_FP, SAVED_OTHER };

struct column {
    enum saved saved;
    uint64_t offset;
};

struct row {
    enum frame_base base;
    uint64_t offset, addend;
    struct column fp, fp2, return_address;
};

struct machine {
    const struct cie *cie;
    struct cursor code;
    struct row row, initial, remembered[REMEMBERED_LIMIT];
    size_t depth;
};

static bool fits_rule(uint64_t offset) {
    return (int64_t)offset == (int32_t)offset;
}

static int16_t fp2_offset_of(struct column column) {
    int16_t offset = (int16_t)column.offset;
    if (column.saved == SAVED_AT_CFA && offset == (int64_t)column.offset && offset < 0)
        return offset;
    return column.saved == SAVED_SAME ? 0 : FP2_LOST;
}

// A return address is where its call pushed it. A link register may be saved anywhere, or not yet.
static bool is_usual(struct column return_address) {
    int64_t offset = (int64_t)return_address.offset;
    if (return_address.saved != SAVED_AT_CFA)
        return !ABI_RETURN_ADDRESS_SIZE && return_address.saved == SAVED_SAME;
    return ABI_RETURN_ADDRESS_SIZE ? offset == -ABI_RETURN_ADDRESS_SIZE
                                   : offset < 0 && fits_rule(return_address.offset);
}

static struct frame_rule rule_of(const struct machine *machine, elf_address start) {
    const struct row *row = &machine->row;
    struct frame_rule rule = {.start = start};
    if (machine->code.failed)
        return rule;
    if (machine->cie->signal_frame || row->return_address.saved == SAVED_UNDEFINED) {
        rule.base = machine->cie->signal_frame ? FRAME_SIGNAL : FRAME_OUTERMOST;
        return rule;
    }
    if (row->base == FRAME_UNKNOWN || !fits_rule(row->offset) || !is_usual(row->return_address))
        return rule;
    rule.return_offset = (int32_t)row->return_address.offset;
    rule.base = row->base;
    rule.offset = (int32_t)row->offset;
    rule.addend = (int16_t)(row->base == FRAME_SP_SAVED ? row->addend : 0);
    rule.fp2_offset = fp2_offset_of(row->fp2);
    if ((row->fp.saved == SAVED_AT_CFA || row->fp.saved == SAVED_AT_FP) &&
        fits_rule(row->fp.offset)) {
        rule.saved_fp = row->fp.saved == SAVED_AT_CFA ? FP_AT_CFA : FP_AT_FP;
        rule.fp_offset = (int32_t)row->fp.offset;
    } else if (row->fp.saved != SAVED_SAME) {
        rule.saved_fp = FP_LOST;
    }
    return rule;
}

static struct column *column_of(struct row *row, uint64_t number) {
    return number == DWARF_REGISTER_FP              ? &row->fp
           : number == (uint64_t)DWARF_REGISTER_FP2 ? &row->fp2
           : number == DWARF_REGISTER_RETURN        ? &row->return_address
                                                    : NULL;
}

static void set_column(struct machine *machine, uint64_t number, enum saved saved,
                       uint64_t offset) {
    struct column *column = column_of(&machine->row, number);
    if (column)
        *column = (struct column){saved, offset};
}

static void restore_column(struct machine *machine, uint64_t number) {
    const struct column *initial = column_of(&machine->initial, number);
    if (initial)
        set_column(machine, number, initial->saved, initial->offset);
}

static void set_base_register(struct machine *machine) {
    uint64_t number = cursor_unsigned(&machine->code);
    machine->row.base = number == DWARF_REGISTER_SP              ? FRAME_SP
                        : number == DWARF_REGISTER_FP            ? FRAME_FP
                        : number == (uint64_t)DWARF_REGISTER_FP2 ? FRAME_FP2
                                                                 : FRAME_UNKNOWN;
}

static struct cursor take_expression(struct machine *machine) {
    return cursor_take(&machine->code, cursor_unsigned(&machine->code));
}

static void set_base_expression(struct machine *machine) {
    struct cursor expression = take_expression(machine);
    machine->row.base = FRAME_UNKNOWN;
    if (abi_is_plt_expression(expression)) {
        machine->row.base = FRAME_PLT;
        machine->row.offset = ABI_RETURN_ADDRESS_SIZE;
        return;
    }
    uint64_t number = cursor_number(&expression, 1) - DW_OP_breg0;
    machine->row.offset = cursor_signed(&expression);
    if (cursor_number(&expression, 1) != DW_OP_deref)
        return;
    bool adds = cursor_left(&expression);
    if (adds && cursor_number(&expression, 1) != DW_OP_plus_uconst)
        return;
    machine->row.addend = adds ? cursor_unsigned(&expression) : 0;
    if (expression.failed || cursor_left(&expression) || machine->row.addend > INT16_MAX)
        return;
    if (number == DWARF_REGISTER_SP)
        machine->row.base = FRAME_SP_SAVED;
    else if (number == DWARF_REGISTER_FP && !adds)
        machine->row.base = FRAME_FP_SAVED;
}

static void set_column_expression(struct machine *machine, uint64_t number) {
    struct cursor expression = take_expression(machine);
    bool from_fp = cursor_number(&expression, 1) == DW_OP_breg0 + DWARF_REGISTER_FP;
    uint64_t offset = cursor_signed(&expression);
    bool simple = from_fp && !expression.failed && !cursor_left(&expression);
    set_column(machine, number, simple ? SAVED_AT_FP : SAVED_OTHER, offset);
}

// The instructions whose first operand is a register.
static void run_column_instruction(struct machine *machine, uint8_t opcode) {
    struct cursor *code = &machine->code;
    uint64_t number = cursor_unsigned(code), factor = machine->cie->data_factor;
    switch (opcode) {
    case DW_CFA_offset_extended:
        set_column(machine, number, SAVED_AT_CFA, cursor_unsigned(code) * factor);
        break;
    case DW_CFA_offset_extended_sf:
        set_column(machine, number, SAVED_AT_CFA, cursor_signed(code) * factor);
        break;
    case DW_CFA_GNU_negative_offset_extended:
        set_column(machine, number, SAVED_AT_CFA, -cursor_unsigned(code) * factor);
        break;
    case DW_CFA_restore_extended:
        restore_column(machine, number);
        break;
    case DW_CFA_undefined:
        set_column(machine, number, SAVED_UNDEFINED, 0);
        break;
    case DW_CFA_same_value:
        set_column(machine, number, SAVED_SAME, 0);
        break;
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set_column(machine, number, SAVED_OTHER, cursor_unsigned(code));
        break;
    case DW_CFA_expression:
        set_column_expression(machine, number);
        break;
    case DW_CFA_val_expression:
        take_expression(machine);
        set_column(machine, number, SAVED_OTHER, 0);
        break;
    default:
        code->failed = true;
    }
}

static void run_row_instruction(struct machine *machine, uint8_t opcode) {
    struct cursor *code = &machine->code;
    switch (opcode) {
    case DW_CFA_nop:
    // These two say whether the return address is signed. A signature is dropped either way.
    case DW_CFA_GNU_window_save:
    case DW_CFA_GNU_window_save - 1:
        break;
    case DW_CFA_GNU_args_size:
        cursor_unsigned(code);
        break;
    case DW_CFA_def_cfa:
        set_base_register(machine);
        __attribute__((fallthrough));
    case DW_CFA_def_cfa_offset:
        machine->row.offset = cursor_unsigned(code);
        break;
    case DW_CFA_def_cfa_sf:
        set_base_register(machine);
        __attribute__((fallthrough));
    case DW_CFA_def_cfa_offset_sf:
        machine->row.offset = cursor_signed(code) * machine->cie->data_factor;
        break;
    case DW_CFA_def_cfa_register:
        set_base_register(machine);
        break;
    case DW_CFA_def_cfa_expression:
        set_base_expression(machine);
        break;
    case DW_CFA_remember_state:
        code->failed |= machine->depth == REMEMBERED_LIMIT;
        if (!code->failed)
            machine->remembered[machine->depth++] = machine->row;
        break;
    case DW_CFA_restore_state:
        code->failed |= machine->depth == 0;
        if (!code->failed)
            machine->row = machine->remembered[--machine->depth];
        break;
    default:
        run_column_instruction(machine, opcode);
    }
}

// Returns how far the instruction moves on in the code.
static uint64_t step(struct machine *machine) {
    struct cursor *code = &machine->code;
    uint8_t opcode = (uint8_t)cursor_number(code, 1);
    uint8_t kind = opcode & ~OPERAND_MASK, operand = opcode & OPERAND_MASK;
    if (kind == DW_CFA_advance_loc)
        return operand * machine->cie->code_factor;
    if (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4)
        return cursor_number(code, 1U << (opcode - DW_CFA_advance_loc1)) *
               machine->cie->code_factor;
    if (kind == DW_CFA_offset)
        set_column(machine, operand, SAVED_AT_CFA,
                   cursor_unsigned(code) * machine->cie->data_factor);
    else if (kind == DW_CFA_restore)
        restore_column(machine, operand);
    else
        run_row_instruction(machine, opcode);
    return 0;
}

bool eh_frame_each_rule(const struct eh_frame *table, const struct fde *entry, rule_visitor *visit,
                        void *context) {
    const struct cie *cie = &table->cies.items[entry->cie];
    struct machine machine = {.cie = cie, .code = cie->instructions};
    while (cursor_left(&machine.code))
        step(&machine);
    machine.initial = machine.row;
    if (!machine.code.failed)
        machine.code = cursor_over(table->bytes + entry->instructions, entry->instructions_size);
    for (elf_address address = entry->start;;) {
        uint64_t advance = 0;
        while (!advance && cursor_left(&machine.code))
            advance = step(&machine);
        struct frame_rule rule = rule_of(&machine, address);
        if (!visit(&rule, context))
            return false;
        if (!advance || advance >= entry->end - address)
            return true;
        address += advance;
    }
}
