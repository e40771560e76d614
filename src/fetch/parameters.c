// DWARF often places a parameter only where the prologue will put it, and never places a result.
// The calling convention does both, but an optimiser may drop it. So the convention is used unless
// the function's name or DWARF casts doubt on it, and otherwise only what DWARF says of the very
// entry.
#include "fetch/parameters.h"

#include <string.h>

#include "arch/instruction.h"
#include "base/error.h"
#include "base/text.h"
#include "binary/symbols.h"
#include "fetch/passing.h"

struct traits {
    bool is_clone, may_lack_result, is_global;
    uint32_t written; // The registers that its first instructions change.
};

static uint32_t written_early(struct code_location function) {
    enum { INSTRUCTIONS = 128 };
    const struct extent *extent = object_extent_at(function.object, function.address);
    struct decoder decoder = {.object = function.object};
    struct instruction instruction;
    elf_address at = function.address;
    uint32_t written = 0;
    for (int i = 0; extent && i < INSTRUCTIONS && at < extent->end; i++) {
        if (!decode(&decoder, at, &instruction))
            break;
        written |= instruction_effects(function.object, at).written;
        at = instruction_end(&instruction);
    }
    return written;
}

static struct traits traits_of(struct code_location function) {
    struct traits traits = {0};
    struct symbols aliases = object_aliases_at(function.object, function.address);
    list_each (symbol, &aliases) {
        const char *name = symbol->raw_name;
        traits.may_lack_result |= strstr(name, ".isra") || strstr(name, ".part.");
        traits.is_clone |=
            traits.may_lack_result || strstr(name, ".constprop") || strstr(name, ".specialized");
        traits.is_global |= symbol->global;
    }
    return traits;
}

// Its place among the registers for arguments; negative if it is none of them.
static int index_of(int number, bool go) {
    for (unsigned i = 0; argument_register(i, go) != NO_REGISTER; i++)
        if (argument_register(i, go) == number)
            return (int)i;
    return -1;
}

// ---- C, C++ and Rust

// A sum is what the function's first statements have made of a parameter, and so is a load, unless
// it is of a struct that was passed by its address. Where GCC has not tracked a parameter, it gives
// the one register that the prologue moves it to.
static bool is_as_passed(const struct variable *parameter, const struct piece *piece,
                         uint32_t written) {
    if (piece->base == NO_REGISTER)
        return !piece->in_memory;
    if (piece->base == sp_register())
        return piece->in_memory;
    if (piece->addend || piece->is_indirect)
        return false;
    return (!piece->in_memory || parameter->type.kind >= TYPE_STRUCT) &&
           (parameter->location.is_listed || !register_saved_word(piece->base) ||
            (index_of(piece->base, false) >= 0 && !(written & register_bit(piece->base))));
}

static void keep_as_passed(struct variable *parameter, uint32_t written) {
    struct location *location = &parameter->location;
    size_t kept = 0;
    for (size_t i = 0; i < location->count; i++)
        if (is_as_passed(parameter, &location->pieces[i], written))
            location->pieces[kept++] = location->pieces[i];
    location->is_after_prologue |= location->count && !kept && !location->is_listed;
    location->count = kept;
}

static bool mentions(const struct location *location, int number) {
    return number >= 0 && number < 32 && location->mentioned >> number & 1;
}

// Whether DWARF shows that the function gets it at all, and not in some other register.
static bool is_received(const struct location *described, const struct location *expected) {
    for (size_t i = 0; i < described->count; i++)
        if (described->pieces[i].base != NO_REGISTER)
            return true;
    for (size_t i = 0; i < expected->count; i++)
        if (mentions(described, expected->pieces[i].base))
            return true;
    return false;
}

static bool agrees(const struct location *described, const struct location *expected) {
    for (size_t i = 0; i < described->count; i++) {
        const struct piece *is = &described->pieces[i];
        for (size_t j = 0; register_saved_word(is->base) && j < expected->count; j++) {
            const struct piece *should = &expected->pieces[j];
            if (is->start == should->start &&
                (is->base != should->base || is->in_memory != should->in_memory ||
                 is->addend != should->addend))
                return false;
        }
    }
    return true;
}

// LLVM drops and changes the parameters of a function that only its own file calls, and not every
// version says so. What it has dropped has no location.
static bool keeps_convention(const struct signature *signature, const struct passed *passed,
                             struct traits traits) {
    const struct scope_variables *parameters = &signature->parameters;
    bool may_change = !signature->is_by_gcc && !traits.is_global;
    bool would_say = parameters->language == LANGUAGE_RUST || !signature->is_optimised;
    for (size_t i = 0; i < parameters->count; i++) {
        const struct location *location = &parameters->items[i].location;
        if (!agrees(location, &passed->parameters[i]) ||
            (may_change && parameters->items[i].type.size &&
             !is_received(location, &passed->parameters[i]) &&
             !(location->is_after_prologue && would_say)))
            return false;
    }
    return !signature->has_own_convention && !traits.is_clone;
}

// LLVM's callers need not set a register that the function never uses.
static struct location used_part(const struct location *expected,
                                 const struct location *described) {
    struct location used = {0};
    for (size_t i = 0; i < expected->count; i++) {
        const struct piece *piece = &expected->pieces[i];
        if (described->is_after_prologue || piece->in_memory || piece->base == FLOAT_REGISTER ||
            mentions(described, piece->base))
            used.pieces[used.count++] = *piece;
    }
    return used;
}

static void settle_parameters(struct signature *signature, const struct passed *passed,
                              struct traits traits) {
    struct scope_variables *parameters = &signature->parameters;
    for (size_t i = 0; i < parameters->count; i++)
        keep_as_passed(&parameters->items[i], traits.written);
    bool is_kept = keeps_convention(signature, passed, traits);
    for (size_t i = 0; i < parameters->count; i++) {
        struct location *location = &parameters->items[i].location;
        const struct location *expected = &passed->parameters[i];
        if (is_kept && expected->count)
            *location = signature->is_by_gcc ? *expected : used_part(expected, location);
        // Under another convention, that may only be where the prologue will save a register.
        else if (!traits.is_clone && location->count && location->pieces[0].base == sp_register() &&
                 !agrees(location, expected))
            location->count = 0;
    }
}

// ---- Go keeps its convention, but its DWARF leaves out blank parameters and a generic function's
// dictionary. So it is used to tell by how many registers each parameter is later than expected.

enum { UNKNOWN_SHIFT = -1, BAD_SHIFT = -2 };

static int shift_of(const struct location *described, const struct location *expected) {
    int shift = UNKNOWN_SHIFT;
    for (size_t i = 0; i < described->count; i++) {
        const struct piece *is = &described->pieces[i];
        for (size_t j = 0; j < expected->count; j++) {
            int from = index_of(expected->pieces[j].base, true), to = index_of(is->base, true);
            if (is->start != expected->pieces[j].start || is->in_memory || from < 0 || to < 0)
                continue;
            if (to < from || (shift >= 0 && to - from != shift))
                return BAD_SHIFT;
            shift = to - from;
        }
    }
    return shift;
}

static struct location shifted(struct location location, int shift) {
    for (size_t i = 0; i < location.count; i++) {
        struct piece *piece = &location.pieces[i];
        int index = index_of(piece->base, true);
        if (index >= 0 && (shift < 0 || (piece->base = argument_register((unsigned)(index + shift),
                                                                         true)) == NO_REGISTER))
            return (struct location){0};
    }
    return location;
}

static void settle_go_parameters(struct scope_variables *parameters, const struct passed *passed) {
    int shifts[MAX_VARIABLES], before = 0;
    for (size_t i = 0; i < parameters->count; i++)
        shifts[i] = shift_of(&parameters->items[i].location, &passed->parameters[i]);
    for (size_t i = 0; i < parameters->count; i++) {
        struct location *location = &parameters->items[i].location;
        size_t next = i;
        while (next + 1 < parameters->count && shifts[next] == UNKNOWN_SHIFT)
            next++;
        before = shifts[i] == UNKNOWN_SHIFT ? before : shifts[i];
        // Of one in registers, a place on the stack is only where it may be spilled.
        if (!passed->parameters[i].pieces[0].in_memory)
            *location = shifted(passed->parameters[i], shifts[next] == before ? before : BAD_SHIFT);
        else if (location->mentioned)
            location->count = 0;
    }
}

static int fail_without_dwarf(struct code_location function, bool is_split,
                              struct ebprof_error *error) {
    const char *file = text_file_name(object_facts(function.object)->path);
    return fail(error, -ESRCH,
                "%s has no debug information for it%s; %s, or use argN with offsets, as in "
                "*(arg1+8):u32",
                file, is_split ? " but in a .dwo file that was not found" : "",
                is_split ? "put that beside it"
                         : "build it with -g, install its debug symbols, or give --debug-file");
}

int parameters_read(struct code_location function, struct parameters **made,
                    struct ebprof_error *error) {
    struct parameters *parameters = *made = calloc(1, sizeof *parameters);
    struct passed *passed = calloc(1, sizeof *passed);
    struct signature *signature = parameters ? &parameters->signature : NULL;
    int status = !parameters || !passed ? fail_memory(error)
                 : object_signature(function.object, function.address, signature)
                     ? 0
                     : fail_without_dwarf(function, signature->is_split, error);
    if (status == 0) {
        struct traits traits = traits_of(function);
        traits.written = signature->is_by_gcc ? written_early(function) : 0;
        bool go = signature->parameters.language == LANGUAGE_GO;
        if (!go || object_go_uses_registers(function.object, function.address))
            passed_by_convention(signature, passed);
        if (go)
            settle_go_parameters(&signature->parameters, passed);
        else
            settle_parameters(signature, passed, traits);
        if (go || !(traits.may_lack_result || signature->has_own_convention))
            parameters->result = passed->result;
    }
    free(passed);
    return status;
}
