// Reads the simple kinds of DWARF location. Any other counts as optimised out.
#include "binary/arch/arch.h"
#include "binary/entries.h"
#include "binary/private.h"

enum { RANGE_LIMIT = 1 << 14, REGISTER_LIMIT = 1 << 10 };

struct question {
    struct object *object;
    Dwarf_Die *function;
    elf_address address;
    bool is_entry;
    bool needs_frame; // Set where the answer rests on what the prologue does.
};

struct expression {
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    bool is_listed;
};

// Statements that take no instruction leave empty ranges. At an entry, the first of them has what
// the caller passed, and later ones what the function has made of it.
static bool find_expression(const struct question *question, Dwarf_Die *die, unsigned name,
                            struct expression *found) {
    if (!dwarf_attr(die, name, &found->attribute))
        return false;
    // Go writes an expression in a form that libdw no longer takes. A short one has the same bytes.
    Dwarf_Block block;
    if (found->attribute.form == DW_FORM_block1 &&
        dwarf_formblock(&found->attribute, &block) == 0 && block.length <= INT8_MAX)
        found->attribute.form = DW_FORM_exprloc;
    Dwarf_Addr base, start, end;
    ptrdiff_t at = 0;
    for (int i = 0; i < RANGE_LIMIT; i++) {
        at = dwarf_getlocations(&found->attribute, at, &base, &start, &end, &found->ops,
                                &found->count);
        if (at <= 0)
            return false;
        found->is_listed = start || end != (Dwarf_Addr)-1;
        if (found->is_listed && !base) {
            start += source_missing_location_base(question->object, die);
            end += source_missing_location_base(question->object, die);
        }
        if (start == question->address ? question->is_entry || end > start
                                       : start < question->address && question->address < end)
            return true;
    }
    return false;
}

static bool set_cfa(const struct question *question, struct piece *piece) {
    struct frame_rule rule = {.base = FRAME_SP, .offset = ABI_RETURN_ADDRESS_SIZE};
    if (!question->is_entry)
        rule = object_frame_rule(question->object, question->address);
    piece->base = rule.base == FRAME_SP ? DWARF_REGISTER_SP : DWARF_REGISTER_FP;
    piece->addend = rule.offset;
    return rule.base == FRAME_SP || rule.base == FRAME_FP;
}

static int register_named_by(const Dwarf_Op *op) {
    if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
        return op->atom - DW_OP_reg0;
    return op->atom == DW_OP_regx && op->number < REGISTER_LIMIT ? (int)op->number : NO_REGISTER;
}

static void add(struct piece *piece, uint64_t number) {
    piece->addend = (int64_t)((uint64_t)piece->addend + number);
}

static bool set_in_frame(struct question *question, uint64_t offset, struct piece *piece) {
    struct expression base;
    if (!find_expression(question, question->function, DW_AT_frame_base, &base) || base.count != 1)
        return false;
    bool is_cfa = base.ops->atom == DW_OP_call_frame_cfa;
    question->needs_frame |= !is_cfa || (int64_t)offset < 0;
    bool is_known = is_cfa ? set_cfa(question, piece)
                           : (piece->base = register_named_by(base.ops)) != NO_REGISTER;
    add(piece, offset);
    return is_known;
}

// For an operation that starts a piece by pushing a number.
static bool push(struct question *question, struct expression *expression, const Dwarf_Op *op,
                 struct piece *piece) {
    Dwarf_Attribute indexed;
    Dwarf_Addr address = op->number;
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        piece->base = op->atom - DW_OP_breg0;
        question->needs_frame |=
            piece->base == DWARF_REGISTER_SP || piece->base == DWARF_REGISTER_FP;
        add(piece, op->number);
    } else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
        add(piece, op->atom - DW_OP_lit0);
    } else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
        add(piece, op->number);
    } else if (op->atom == DW_OP_addr ||
               (op->atom == DW_OP_addrx &&
                dwarf_getlocation_attr(&expression->attribute, op, &indexed) == 0 &&
                dwarf_formaddr(&indexed, &address) == 0)) {
        add(piece, address);
        return piece->is_in_object = address != 0;
    } else if (op->atom == DW_OP_call_frame_cfa) {
        return set_cfa(question, piece);
    } else {
        return op->atom == DW_OP_fbreg && set_in_frame(question, op->number, piece);
    }
    return true;
}

static bool read_piece(struct question *question, struct expression *expression, size_t first,
                       size_t end, struct piece *piece) {
    const Dwarf_Op *ops = expression->ops;
    if (first == end)
        return false;
    if ((piece->base = register_named_by(&ops[first])) != NO_REGISTER)
        return first + 1 == end;
    if (!push(question, expression, &ops[first++], piece))
        return false;
    while (first < end && ops[first].atom == DW_OP_plus_uconst)
        add(piece, ops[first++].number);
    bool loads = first < end && ops[first].atom == DW_OP_deref;
    first += loads;
    bool is_value = first < end && ops[first].atom == DW_OP_stack_value;
    piece->in_memory = loads || !is_value;
    piece->is_indirect = loads && !is_value;
    return first + is_value == end;
}

static void read_pieces(struct question *question, struct expression *expression,
                        struct location *location) {
    uint64_t start = 0;
    for (size_t first = 0, end; first < expression->count && location->count < MAX_PIECES;
         first = end + 1) {
        for (end = first; end < expression->count && expression->ops[end].atom != DW_OP_piece;
             end++)
            if (expression->ops[end].atom == DW_OP_bit_piece)
                return;
        uint64_t size = end < expression->count ? expression->ops[end].number : TYPE_SIZE_LIMIT;
        struct piece piece = {.start = start, .size = size};
        if (size > TYPE_SIZE_LIMIT - start)
            return;
        if (read_piece(question, expression, first, end, &piece))
            location->pieces[location->count++] = piece;
        location->size = start += size;
    }
}

struct location location_of(struct object *object, Dwarf_Die *function, Dwarf_Die *variable,
                            elf_address address, bool is_entry) {
    struct question question = {object, function, address, is_entry, false};
    struct location location = {0};
    struct expression expression = {0};
    uint64_t constant = 0;
    dwarf_image_load_locations(object->debug.dwarf, &object->source->main);
    bool is_found = find_expression(&question, variable, DW_AT_location, &expression);
    if (is_found)
        read_pieces(&question, &expression, &location);
    else if (die_constant(variable, DW_AT_const_value, &constant))
        location.pieces[location.count++] =
            (struct piece){0, sizeof constant, NO_REGISTER, .addend = (int64_t)constant};
    for (size_t i = 0; is_found && i < expression.count; i++) {
        unsigned atom = expression.ops[i].atom;
        if (atom >= DW_OP_reg0 && atom <= DW_OP_breg31)
            location.mentioned |= 1U << (atom - DW_OP_reg0) % 32;
    }
    location.is_listed = expression.is_listed;
    location.is_after_prologue = is_entry && question.needs_frame;
    if (location.is_after_prologue)
        location.count = 0;
    return location;
}
