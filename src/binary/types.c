#include "binary/entries.h"

enum { WORD = 8, NESTING_LIMIT = 12, GO_EMBEDDED_FIELD = 0x2903 };

static bool is_alias(int tag) {
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

// False if that leaves void.
static bool peel(Dwarf_Die *die) {
    for (int i = 0; i < CHAIN_LIMIT; i++) {
        Dwarf_Die next;
        bool is_elsewhere = dwarf_hasattr(die, DW_AT_signature);
        if (!is_elsewhere && !is_alias(dwarf_tag(die)))
            return true;
        if (!die_follow(die, is_elsewhere ? DW_AT_signature : DW_AT_type, &next))
            return is_elsewhere;
        *die = next;
    }
    return false;
}

static bool is_signed_encoding(Dwarf_Die *die) {
    uint64_t encoding = die_number(die, DW_AT_encoding);
    return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static enum type_kind kind_of_base(Dwarf_Die *die) {
    switch (die_number(die, DW_AT_encoding)) {
    case DW_ATE_boolean:
        return TYPE_BOOL;
    case DW_ATE_float:
        return TYPE_FLOAT;
    case DW_ATE_complex_float:
        return TYPE_COMPLEX;
    case DW_ATE_signed:
    case DW_ATE_signed_char:
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
        return TYPE_INTEGER;
    default:
        return TYPE_OTHER;
    }
}

static uint64_t count_of_range(Dwarf_Die *range) {
    uint64_t count = 0;
    if (!die_constant(range, DW_AT_count, &count) && die_constant(range, DW_AT_upper_bound, &count))
        count++;
    return count < TYPE_SIZE_LIMIT ? count : 0;
}

static uint64_t product(uint64_t a, uint64_t b) {
    return b && a < TYPE_SIZE_LIMIT / b ? a * b : 0;
}

static struct type read_type(struct object *object, Dwarf_Die die, unsigned dimension, int depth);

// NOLINTNEXTLINE(misc-no-recursion): NESTING_LIMIT bounds the depth.
static void measure_array(struct type *type, Dwarf_Die *die, int depth) {
    Dwarf_Die range, element;
    if (depth > NESTING_LIMIT || !die_follow(die, DW_AT_type, &element) ||
        dwarf_hasattr(die, DW_AT_GNU_vector))
        return;
    type->kind = TYPE_ARRAY;
    type->size = read_type(type->object, element, 0, depth + 1).size;
    unsigned index = 0;
    each_child (range, die) {
        if (dwarf_tag(&range) != DW_TAG_subrange_type || index++ < type->dimension)
            continue;
        if (index == type->dimension + 1)
            type->count = count_of_range(&range);
        type->size = product(type->size, count_of_range(&range));
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct type read_type(struct object *object, Dwarf_Die die, unsigned dimension, int depth) {
    if (!peel(&die))
        return (struct type){TYPE_VOID, .name = "", .object = object};
    uint64_t size = die_number(&die, DW_AT_byte_size);
    struct type type = {TYPE_OTHER,
                        die_name(&die),
                        size < TYPE_SIZE_LIMIT ? size : 0,
                        .dimension = dimension,
                        .object = object,
                        .entry = entry_of(die)};
    int tag = dwarf_tag(&die);
    Dwarf_Die base;
    if (tag == DW_TAG_base_type) {
        type.kind = size ? kind_of_base(&die) : TYPE_VOID;
        type.is_signed = is_signed_encoding(&die);
    } else if (tag == DW_TAG_enumeration_type) {
        type.kind = TYPE_ENUM;
        bool has_base = die_follow(&die, DW_AT_type, &base) && peel(&base);
        type.is_signed = !has_base || is_signed_encoding(&base);
        if (has_base && !type.size)
            type.size = die_number(&base, DW_AT_byte_size) % TYPE_SIZE_LIMIT;
    } else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
               tag == DW_TAG_rvalue_reference_type ||
               (tag == DW_TAG_subroutine_type && size == WORD)) { // The last is Go's func.
        type.kind = TYPE_POINTER;
        type.size = WORD;
        type.is_reference = tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type ||
                            type.name[0] == '&';
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
               tag == DW_TAG_union_type) {
        type.kind = TYPE_STRUCT;
        type.is_declared_only = dwarf_hasattr(&die, DW_AT_declaration);
    } else if (tag == DW_TAG_array_type) {
        measure_array(&type, &die, depth);
    }
    return type;
}

struct type type_at(struct object *object, Dwarf_Die die) {
    return read_type(object, die, 0, 0);
}

struct type type_of(struct object *object, Dwarf_Die *owner) {
    Dwarf_Die die;
    return die_follow(owner, DW_AT_type, &die)
               ? type_at(object, die)
               : (struct type){TYPE_VOID, .name = "", .object = object};
}

struct type type_target(const struct type *type) {
    Dwarf_Die die = die_of(type->entry), child;
    unsigned dimensions = 0;
    each_child (child, &die) {
        dimensions += dwarf_tag(&child) == DW_TAG_subrange_type;
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter)
            return type_of(type->object, &child);
    }
    return type->dimension + 1 < dimensions ? read_type(type->object, die, type->dimension + 1, 0)
                                            : type_of(type->object, &die);
}

// ---- Members

// Both compilers write: dup, deref, a constant, minus, deref, plus.
static bool read_virtual_base(const Dwarf_Op *ops, size_t count, struct member *member) {
    enum { LENGTH = 6 };
    if (count != LENGTH || ops[0].atom != DW_OP_dup || ops[1].atom != DW_OP_deref ||
        ops[3].atom != DW_OP_minus || ops[4].atom != DW_OP_deref || ops[5].atom != DW_OP_plus)
        return false;
    bool is_literal = ops[2].atom >= DW_OP_lit0 && ops[2].atom <= DW_OP_lit31;
    member->offset = -(int64_t)((is_literal ? (uint64_t)ops[2].atom - DW_OP_lit0 : ops[2].number) %
                                TYPE_SIZE_LIMIT);
    return member->is_virtual = true;
}

static bool read_offset(Dwarf_Die *die, struct member *member) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_attr(die, DW_AT_data_member_location, &attribute) &&
        dwarf_formudata(&attribute, &offset) != 0) {
        if (dwarf_getlocation(&attribute, &ops, &count) != 0)
            return false;
        if (count != 1 || ops[0].atom != DW_OP_plus_uconst)
            return read_virtual_base(ops, count, member);
        offset = ops[0].number;
    }
    uint64_t bits = die_number(die, DW_AT_bit_size), from_top = 0;
    uint64_t first = 8 * offset + die_number(die, DW_AT_data_bit_offset);
    // Before DWARF 5, a bit field is counted from the top of a word.
    if (die_constant(die, DW_AT_bit_offset, &from_top))
        first += 8 * (die_number(die, DW_AT_byte_size) ?: member->type.size) - from_top - bits;
    member->offset = (int64_t)(first / 8);
    member->first_bit = first % 8;
    member->bits = (unsigned)bits;
    return offset < TYPE_SIZE_LIMIT && first / 8 < TYPE_SIZE_LIMIT && bits <= 64;
}

static bool read_member(struct object *object, Dwarf_Die *die, struct member *member) {
    int tag = dwarf_tag(die);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(die, DW_AT_declaration))
        return false;
    *member =
        (struct member){die_name(die), type_of(object, die), .is_base = tag == DW_TAG_inheritance};
    member->is_embedded = !member->name[0] || die_flag(die, GO_EMBEDDED_FIELD);
    if (!read_offset(die, member))
        *member = (struct member){member->name, .type = {TYPE_OTHER, .name = ""}};
    return true;
}

bool member_next(struct member_walk *walk) {
    Dwarf_Die parent = die_of(walk->of.entry), die = die_of(walk->at);
    while (walk->of.kind == TYPE_STRUCT && die_next_child(&parent, &die, &walk->steps)) {
        walk->at = entry_of(die);
        if (read_member(walk->of.object, &die, &walk->member))
            return true;
    }
    return false;
}

// ---- Enums

static bool child_tagged(Dwarf_Die *parent, int tag, Dwarf_Die *found) {
    Dwarf_Die child;
    each_child (child, parent) {
        *found = child;
        if (dwarf_tag(&child) == tag)
            return true;
    }
    return false;
}

bool type_has_variants(const struct type *type, struct member *tag) {
    Dwarf_Die die = die_of(type->entry), part, member;
    if (type->kind != TYPE_STRUCT || !child_tagged(&die, DW_TAG_variant_part, &part))
        return false;
    if (!die_follow(&part, DW_AT_discr, &member) || !read_member(type->object, &member, tag))
        *tag = (struct member){"", .type = {TYPE_VOID, .name = ""}};
    return true;
}

bool value_next(struct value_walk *walk) {
    Dwarf_Die own = die_of(walk->of.entry), parent = own, die = die_of(walk->at), member;
    if (walk->of.kind != TYPE_ENUM &&
        (walk->of.kind != TYPE_STRUCT || !child_tagged(&own, DW_TAG_variant_part, &parent)))
        return false;
    while (die_next_child(&parent, &die, &walk->steps)) {
        walk->at = entry_of(die);
        walk->name = die_name(&die);
        if (dwarf_tag(&die) == DW_TAG_enumerator &&
            die_constant(&die, DW_AT_const_value, &walk->value))
            return true;
        if (dwarf_tag(&die) == DW_TAG_variant && child_tagged(&die, DW_TAG_member, &member)) {
            walk->name = die_name(&member);
            walk->variant = type_of(walk->of.object, &member);
            walk->is_default = !die_constant(&die, DW_AT_discr_value, &walk->value);
            return true;
        }
    }
    return false;
}

// ---- C++ classes

static bool copies_or_moves(const struct type *class, Dwarf_Die *method) {
    const char *name = die_name(method);
    size_t length = strcspn(class->name, "<"), count = 0;
    if (strncmp(name, class->name, length) != 0 || name[length])
        return false;
    Dwarf_Die parameter;
    bool takes_own = false;
    each_child (parameter, method) {
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter ||
            die_flag(&parameter, DW_AT_artificial))
            continue;
        struct type type = type_of(class->object, &parameter);
        takes_own = !count++ && type.is_reference && !strcmp(type_target(&type).name, class->name);
    }
    return takes_own;
}

// Clang says so, and for GCC it follows from the methods that the class declares.
bool type_is_passed_by_reference(const struct type *type) {
    Dwarf_Die die = die_of(type->entry), child;
    if (dwarf_hasattr(&die, DW_AT_calling_convention))
        return die_number(&die, DW_AT_calling_convention) == DW_CC_pass_by_reference;
    bool has_deleted = false, has_defaulted = false;
    each_child (child, &die) {
        if (die_number(&child, DW_AT_virtuality))
            return true;
        if (dwarf_tag(&child) != DW_TAG_subprogram || die_flag(&child, DW_AT_artificial))
            continue;
        bool is_destructor = die_name(&child)[0] == '~';
        if (!is_destructor && !copies_or_moves(type, &child))
            continue;
        if (die_flag(&child, DW_AT_deleted))
            has_deleted = true;
        else if (die_number(&child, DW_AT_defaulted) == DW_DEFAULTED_in_class)
            has_defaulted |= !is_destructor;
        else
            return true;
    }
    return has_deleted && !has_defaulted;
}
