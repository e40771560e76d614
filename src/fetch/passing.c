#include "fetch/passing.h"

enum { WORD = 8, DEPTH_LIMIT = 24, MEMBER_BUDGET = 1 << 12 };

// ---- What a type is made of

struct flattening {
    struct passing *passing;
    size_t budget;
    bool is_cpp;
};

static void add_scalar(struct passing *passing, uint64_t offset, uint64_t size, bool is_float) {
    if (size > passing->alignment)
        passing->alignment = size;
    if (size && passing->count < MAX_SCALARS)
        passing->scalars[passing->count++] = (struct scalar){offset, size, is_float};
    else
        passing->is_irregular = true;
}

static void flatten(struct flattening *work, struct type type, uint64_t offset, int depth);

// NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds the depth.
static void flatten_struct(struct flattening *work, const struct type *type, uint64_t offset,
                           int depth) {
    struct passing *passing = work->passing;
    struct member tag;
    passing->is_irregular |= type_has_variants(type, &tag);
    passing->by_reference |= work->is_cpp && type_is_passed_by_reference(type);
    for (struct member_walk walk = {.of = *type};
         !passing->by_reference && !passing->is_unknown && member_next(&walk);) {
        const struct member *member = &walk.member;
        uint64_t at = offset + (uint64_t)member->offset;
        for (unsigned bit = 0; member->bits && bit < member->first_bit + member->bits; bit += 8)
            add_scalar(passing, at + bit / 8, 1, false);
        if (!member->bits)
            flatten(work, member->type, at, depth + 1);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void flatten(struct flattening *work, struct type type, uint64_t offset, int depth) {
    struct passing *passing = work->passing;
    if (depth > DEPTH_LIMIT || !work->budget || !type_complete(&type)) {
        passing->is_unknown = true;
        return;
    }
    work->budget--;
    bool is_real = type.kind == TYPE_FLOAT || type.kind == TYPE_COMPLEX;
    if (type.kind == TYPE_STRUCT) {
        flatten_struct(work, &type, offset, depth);
    } else if (type.kind == TYPE_ARRAY) {
        struct type element = type_target(&type);
        passing->has_array |= type.count > 1;
        for (uint64_t i = 0; i < type.count && i <= MAX_SCALARS; i++)
            flatten(work, element, offset + i * element.size, depth + 1);
    } else if (type.kind == TYPE_COMPLEX || (!is_real && type.size == 2 * WORD)) {
        add_scalar(passing, offset, type.size / 2, is_real);
        add_scalar(passing, offset + type.size / 2, type.size / 2, is_real);
        passing->is_irregular |= type.kind == TYPE_OTHER;
        passing->alignment = is_real ? passing->alignment : type.size;
    } else if (type.kind == TYPE_OTHER) {
        passing->is_irregular = true;
    } else if (type.kind != TYPE_VOID) {
        add_scalar(passing, offset, type.size, is_real);
    }
}

static struct passing passing_of(struct type type, enum language language) {
    type_complete(&type);
    struct passing passing = {type.size, 1,
                              .is_aggregate = type.kind == TYPE_STRUCT || type.kind == TYPE_ARRAY};
    flatten(&(struct flattening){&passing, MEMBER_BUDGET, language == LANGUAGE_CPP}, type, 0, 0);
    // Only an empty class of C++ has a size and no members. GCC leaves out a transparent union's.
    passing.is_unknown |= !passing.count && !passing.is_irregular && type.size > 1;
    // It has no registers, whatever else it has.
    passing.is_unknown &= !passing.by_reference;
    return passing;
}

// ---- Go: each scalar has a register, unless they do not all fit.

static struct location go_place(struct convention *convention, const struct passing *passing) {
    struct location location = {0};
    struct convention after = *convention;
    bool fits = !passing->has_array && !passing->is_irregular;
    convention->is_lost |= passing->is_unknown;
    if (convention->is_lost)
        return location;
    for (size_t i = 0; fits && i < passing->count; i++) {
        const struct scalar *scalar = &passing->scalars[i];
        int number = scalar->is_float ? FLOAT_REGISTER : argument_register(after.integers++, true);
        after.floats += scalar->is_float;
        fits = number != NO_REGISTER && after.floats <= go_float_registers();
        location_add_register(&location, scalar->offset, scalar->size, number);
    }
    if (fits) {
        *convention = after;
        return location;
    }
    uint64_t alignment = passing->alignment < WORD ? passing->alignment : WORD;
    uint64_t offset = (convention->stack + alignment - 1) / alignment * alignment;
    convention->stack = offset + passing->size;
    return location_in_memory(sp_register(), (uint64_t)first_stack_argument(true) + offset, false);
}

// ---- Rust promises no convention, so this has only what every version has done.

static bool is_scalar_or_pair(const struct passing *passing) {
    return !passing->is_irregular && !passing->has_array && passing->count <= 2 &&
           passing->alignment <= WORD &&
           (passing->count < 2 || passing->scalars[0].offset != passing->scalars[1].offset);
}

static bool rust_is_large(const struct passing *passing) {
    return !passing->is_unknown && passing->size > 2 * WORD && passing->alignment <= WORD;
}

// The two of a pair are passed in the order of their offsets.
static struct location rust_place(struct convention *convention, const struct passing *passing,
                                  bool is_result) {
    struct location location = {0};
    if (!convention->is_lost && rust_is_large(passing))
        return is_result ? convention_result(convention, &(struct passing){.by_reference = true})
                         : convention_by_address(convention);
    if (passing->is_unknown || !is_scalar_or_pair(passing)) {
        convention->is_lost |= !is_result || passing->size > WORD;
        return location;
    }
    bool is_swapped =
        passing->count == 2 && passing->scalars[0].offset > passing->scalars[1].offset;
    for (unsigned i = 0, results = 0; !convention->is_lost && i < passing->count; i++) {
        const struct scalar *scalar = &passing->scalars[i ^ is_swapped];
        struct passing alone = {scalar->size, scalar->size, .count = 1,
                                .scalars = {{0, scalar->size, scalar->is_float}}};
        struct piece piece = {.base = FLOAT_REGISTER};
        if (!is_result)
            piece = convention_argument(convention, &alone).pieces[0];
        else if (!scalar->is_float)
            piece.base = result_register(results++, false);
        piece.start = scalar->offset;
        piece.size = scalar->size;
        location.pieces[location.count++] = piece;
    }
    return location;
}

void passed_by_convention(const struct signature *signature, struct passed *passed) {
    enum language language = signature->parameters.language;
    struct convention convention = {.is_lost = language == LANGUAGE_OTHER};
    struct passing result = passing_of(signature->result, language);
    passed->result = language == LANGUAGE_GO     ? go_place(&(struct convention){0}, &result)
                     : language == LANGUAGE_RUST ? rust_place(&convention, &result, true)
                                                 : convention_result(&convention, &result);
    if (language == LANGUAGE_GO && passed->result.pieces[0].in_memory)
        passed->result.count = 0;
    for (size_t i = 0; i < signature->parameters.count; i++) {
        struct passing passing = passing_of(signature->parameters.items[i].type, language);
        passed->parameters[i] = language == LANGUAGE_GO ? go_place(&convention, &passing)
                                : language == LANGUAGE_RUST
                                    ? rust_place(&convention, &passing, false)
                                    : convention_argument(&convention, &passing);
    }
}
