#include "base/text.h"
#include "binary/entries.h"

enum { SCOPE_LIMIT = 64, RANGE_LIMIT = 1 << 16, PACK_LIMIT = 4 };

enum language language_of(Dwarf_Die *unit) {
    enum { CPP_17 = 0x2a, CPP_20, C_17 }; // Newer than the oldest headers that we build with.
    switch (dwarf_srclang(unit)) {
    case DW_LANG_C:
    case DW_LANG_C89:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case C_17:
        return LANGUAGE_C;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case CPP_17:
    case CPP_20:
        return LANGUAGE_CPP;
    case DW_LANG_Rust:
        return LANGUAGE_RUST;
    case DW_LANG_Go:
        return LANGUAGE_GO;
    default:
        return LANGUAGE_OTHER;
    }
}

// Where something was described, before it was copied, cloned or inlined.
static Dwarf_Die origin_of(Dwarf_Die die) {
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    for (int i = 0; i < CHAIN_LIMIT &&
                    dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &origin);
         i++)
        die = origin;
    return die;
}

struct parameter_dies {
    Dwarf_Die items[MAX_VARIABLES];
    size_t count;
};

static void add_parameter(struct parameter_dies *dies, Dwarf_Die *die) {
    if (dwarf_tag(die) == DW_TAG_formal_parameter && dies->count < MAX_VARIABLES)
        dies->items[dies->count++] = *die;
}

static void list_parameters(Dwarf_Die *function, struct parameter_dies *dies) {
    Dwarf_Die die, inner;
    int packs = 0;
    dies->count = 0;
    each_child (die, function) {
        add_parameter(dies, &die);
        if (dwarf_tag(&die) == DW_TAG_GNU_formal_parameter_pack && packs++ < PACK_LIMIT)
            each_child (inner, &die)
                add_parameter(dies, &inner);
    }
}

static Dwarf_Die *copy_of(struct parameter_dies *copies, Dwarf_Die *declared) {
    const void *origin = origin_of(*declared).addr;
    list_each (copy, copies)
        if (origin_of(*copy).addr == origin)
            return copy;
    return NULL;
}

// Go leaves a struct's padding out of its pieces, and some versions repeat one. Only the first is
// then sure to be in place.
static void drop_misplaced(struct variable *variable, enum language language) {
    struct location *location = &variable->location;
    if (language == LANGUAGE_GO && location->count && location->size != variable->type.size)
        location->count = location->pieces[0].start == 0;
}

// A copy of a function may have its parameters in another order, or lack some. Go's has them all,
// though its origin may not.
static void read_parameters(struct object *object, Dwarf_Die *function, elf_address address,
                            struct signature *signature) {
    struct scope_variables *parameters = &signature->parameters;
    struct parameter_dies declared, copies;
    Dwarf_Die origin = parameters->language == LANGUAGE_GO ? *function : origin_of(*function);
    list_parameters(&origin, &declared);
    list_parameters(function, &copies);
    bool has_result = false;
    for (Dwarf_Die *die = declared.items; die < declared.items + declared.count; die++) {
        Dwarf_Die *copy = copy_of(&copies, die);
        if (parameters->language == LANGUAGE_GO && die_flag(die, DW_AT_variable_parameter)) {
            signature->result = has_result ? signature->result : type_of(object, die);
            has_result = true;
            continue;
        }
        // Only some forms of a constructor or destructor take these.
        if (!copy && die_flag(die, DW_AT_artificial) && text_starts_with(die_name(die), "__"))
            continue;
        struct variable *parameter = &parameters->items[parameters->count++];
        *parameter =
            (struct variable){die_name(die), type_of(object, die), .entry = entry_of(*die)};
        if (copy)
            parameter->location = location_of(object, function, copy, address, true);
        drop_misplaced(parameter, parameters->language);
    }
}

// The start of the DIE's range that holds the address; 0 if none does.
static elf_address range_holding(struct object *object, Dwarf_Die *die, elf_address address) {
    struct range_walk range = {0};
    ptrdiff_t at = 0;
    for (int i = 0; i < RANGE_LIMIT && (at = source_next_range(object, die, at, &range)) > 0; i++)
        if (range.start <= address && address < range.end)
            return range.start;
    return 0;
}

bool object_signature(struct object *object, elf_address address, struct signature *signature) {
    Dwarf_Die unit = {0}, function;
    bool is_found = source_function_at(object, address, &unit, &function);
    if (unit.addr)
        unit = source_unit_content(object, &unit);
    signature->is_split =
        unit.addr && dwarf_cu_getdwarf(unit.cu) == object_source(object)->main.dwarf &&
        (dwarf_hasattr(&unit, DW_AT_dwo_name) || dwarf_hasattr(&unit, DW_AT_GNU_dwo_name));
    if (!is_found || signature->is_split || range_holding(object, &function, address) != address)
        return false;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
    signature->parameters.language = language_of(&unit);
    signature->parameters.count = 0;
    signature->result = type_of(object, &function);
    signature->is_by_gcc = producer && text_starts_with(producer, "GNU ");
    signature->is_optimised =
        die_flag(&function, DW_AT_call_all_calls) || die_flag(&function, DW_AT_GNU_all_call_sites);
    signature->has_own_convention = die_number(&function, DW_AT_calling_convention) > DW_CC_program;
    signature->entry = entry_of(function);
    read_parameters(object, &function, address, signature);
    return true;
}

static bool enter_scope(struct object *object, Dwarf_Die *scope, elf_address address,
                        Dwarf_Die *inner) {
    Dwarf_Die child;
    each_child (child, scope) {
        int tag = dwarf_tag(&child);
        *inner = child;
        if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
            range_holding(object, &child, address))
            return true;
    }
    return false;
}

bool object_variables_at(struct object *object, elf_address address, const char *wanted,
                         struct scope_variables *variables) {
    Dwarf_Die unit, scopes[SCOPE_LIMIT], die;
    if (!source_function_at(object, address, &unit, &scopes[0]))
        return false;
    unit = source_unit_content(object, &unit);
    size_t depth = 1;
    while (depth < SCOPE_LIMIT && enter_scope(object, &scopes[depth - 1], address, &scopes[depth]))
        depth++;
    variables->language = language_of(&unit);
    variables->count = 0;
    // The variables of a function are out of scope in those that are inlined into it.
    for (bool is_last = false; depth-- && !is_last;) {
        is_last = dwarf_tag(&scopes[depth]) == DW_TAG_inlined_subroutine;
        each_child (die, &scopes[depth]) {
            int tag = dwarf_tag(&die);
            const char *name = die_name(&die);
            size_t room = MAX_VARIABLES - (strcmp(name, wanted) != 0);
            if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) || !name[0] ||
                variables->count >= room)
                continue;
            struct variable *variable = &variables->items[variables->count++];
            *variable = (struct variable){name, type_of(object, &die),
                                          location_of(object, &scopes[0], &die, address, false),
                                          entry_of(die)};
            drop_misplaced(variable, variables->language);
        }
    }
    return true;
}
