#include "fetch/compile.h"

#include "base/error.h"
#include "binary/names.h"
#include "binary/symbols.h"
#include "fetch/typed.h"
#include "runtime/runtime.h"

enum { WORD = 8, BARE_TEXT_BYTES = 63 };

static bool is_go(const struct emitter *emitter) {
    return emitter->site->kind == SITE_FUNCTION &&
           object_go_uses_registers(emitter->location.object, emitter->location.address);
}

// ---- Without types

static int emit_operand(struct emitter *emitter, unsigned index) {
    const struct fetch_site *site = emitter->site;
    if (index >= site->operand_count)
        return fail(emitter->error, -ESRCH, "the probe has %zu argument%s", site->operand_count,
                    site->operand_count == 1 ? "" : "s");
    const struct fetch_operand *operand = &site->operands[index];
    if (operand->unreadable)
        return fail(emitter->error, -ENOTSUP, "%s", operand->unreadable);
    bool is_offset = operand->in_memory && !operand->is_in_object && operand->base != NO_REGISTER;
    if (operand->is_in_object)
        emit_address(emitter, (elf_address)operand->displacement);
    else if (!is_offset)
        emit_constant(emitter, (uint64_t)operand->displacement);
    emit_register(emitter, operand->base, 1);
    emit_register(emitter, operand->index, operand->scale);
    if (operand->in_memory)
        emit(emitter, FETCH_LOAD, is_offset ? operand->displacement : 0, operand->bytes);
    emit_bits(emitter, operand->shift, 8 * operand->bytes, operand->is_signed);
    return 0;
}

// A word of the arguments or of the result, or one that comes `later` than it.
static int emit_word(struct emitter *emitter, const struct path *path, unsigned later) {
    if (emitter->site->kind == SITE_USDT)
        return emit_operand(emitter, path->argument + later);
    if (emitter->site->kind == SITE_LINE)
        return fail(emitter->error, -ESRCH, "a line has no arguments; name a variable");
    bool go = is_go(emitter);
    unsigned index = path->argument + later, in_registers = 0;
    while (argument_register(in_registers, go) != NO_REGISTER)
        in_registers++;
    if (path->start == START_RESULT) {
        emit_register(emitter, result_register(later, go), 1);
    } else if (index < in_registers) {
        emit_register(emitter, argument_register(index, go), 1);
    } else {
        emit(emitter, FETCH_ADD_SP, 0, 0);
        emit(emitter, FETCH_LOAD, first_stack_argument(go) + WORD * (index - in_registers), WORD);
    }
    return 0;
}

// Offsets and loads, from step `first` on. The outermost load is as wide as the suffix.
static void emit_plain_steps(struct emitter *emitter, const struct path *path, size_t first) {
    for (size_t i = first; i < path->step_count; i++) {
        const struct path_step *step = &path->steps[i];
        bool is_last = i + 1 == path->step_count;
        if (step->operation == PATH_LOAD)
            emit(emitter, FETCH_LOAD, 0, is_last && path->bytes ? path->bytes : WORD);
        else
            emit(emitter, is_last && path->suffix != SUFFIX_TEXT ? FETCH_ADD : FETCH_FOLLOW,
                 step->number, 0);
    }
}

static void apply_suffix(struct emitter *emitter, const struct path *path) {
    static const enum fetch_style styles[] = {[SUFFIX_SIGNED] = STYLE_SIGNED,
                                              [SUFFIX_UNSIGNED] = STYLE_UNSIGNED,
                                              [SUFFIX_HEX] = STYLE_HEX};
    if (path->suffix < SUFFIX_SIGNED || path->suffix > SUFFIX_HEX)
        return;
    emit_width(emitter, path->bytes, path->suffix == SUFFIX_SIGNED);
    fetch_format_clear(&emitter->out->format);
    emitter->out->format.style = styles[path->suffix];
}

// ---- Whole sources

static int emit_typed(struct emitter *emitter, const struct path *path, bool has_length,
                      size_t *taken) {
    int status = emit_typed_path(emitter, path, has_length, taken);
    for (size_t i = *taken; status == 0 && i < path->step_count; i++)
        if (path->steps[i].operation <= PATH_ELEMENT)
            return fail(emitter->error, -ENOENT,
                        "what follows an offset or an untyped load has no members or elements");
    if (status == 0 && emitter->out->format.style >= STYLE_FLOAT && path->suffix > SUFFIX_AUTO &&
        path->suffix != SUFFIX_HEX)
        return fail(emitter->error, -ENOTSUP,
                    "it is a floating-point number; leave out the suffix");
    return status;
}

// Leaves a number; or an address, and the kind of string that is there.
static int emit_path(struct emitter *emitter, const struct path *path, bool has_length) {
    const struct fetch_site *site = emitter->site;
    struct compiled_fetch *out = emitter->out;
    size_t taken = 0;
    int status = path_needs_types(path) ? emit_typed(emitter, path, has_length, &taken)
                                        : emit_word(emitter, path, 0);
    if (status < 0)
        return status;
    if (!out->format.style) {
        bool is_unsigned = site->kind == SITE_USDT && !path->step_count &&
                           !site->operands[path->argument].is_signed;
        out->format.style = is_unsigned ? STYLE_UNSIGNED : STYLE_SIGNED;
        out->program.kind = path->suffix == SUFFIX_TEXT ? FETCH_TERMINATED : FETCH_NUMBER;
    }
    emit_plain_steps(emitter, path, taken);
    apply_suffix(emitter, path);
    return 0;
}

// The upper half of a register is undefined if it holds an `int`, and no string needs it.
static int emit_length(struct emitter *emitter, const struct path *length) {
    int status = emit_path(emitter, length, false);
    if (status == 0 &&
        (emitter->out->program.kind != FETCH_NUMBER || emitter->out->format.style >= STYLE_FLOAT))
        status = fail(emitter->error, -ENOTSUP, "its length is no integer");
    if (!path_needs_types(length) && !length->suffix)
        emit_width(emitter, 4, false);
    emit_aside(emitter, FETCH_SET_ASIDE, 0, SLOT_LENGTH);
    fetch_format_clear(&emitter->out->format);
    return status;
}

// In Go and Rust, a string's length is in the word after its address. Returns 1 if it has emitted
// such a string, and 0 if this one ends at a NUL.
static int emit_bare_text(struct emitter *emitter, const struct path *path) {
    struct code_location function = emitter->location;
    int status = is_go(emitter) ? -ESRCH : emit_string_at_word(emitter, path);
    if (status != -ESRCH)
        return status;
    const struct symbol *symbol = object_symbol_at(function.object, function.address);
    if (!is_go(emitter) && !(symbol && name_is_of_rust(symbol->raw_name)))
        return 0;
    emit_word(emitter, path, 1);
    emit_aside(emitter, FETCH_SET_ASIDE, 0, SLOT_LENGTH);
    emit_word(emitter, path, 0);
    emitter->out->program.kind = FETCH_SLICE;
    emitter->out->format.style = STYLE_HEX;
    return 1;
}

static int emit_source(struct emitter *emitter, const struct fetch_source *source) {
    const struct path *path = &source->path;
    struct fetch *program = &emitter->out->program;
    bool is_bare_text = path->suffix == SUFFIX_TEXT && !path->step_count && !source->has_length &&
                        path->start != START_NAME && emitter->site->kind == SITE_FUNCTION;
    program->text_limit = source->shapes ? FETCH_SHAPED_BYTES
                          : is_bare_text ? BARE_TEXT_BYTES
                                         : FETCH_TEXT_BYTES;
    int status = is_bare_text         ? emit_bare_text(emitter, path)
                 : source->has_length ? emit_length(emitter, &source->length)
                                      : 0;
    status = status ?: emit_path(emitter, path, source->has_length);
    if (source->has_length)
        program->kind = FETCH_COUNTED;
    return status < 0 ? status : 0;
}

int fetch_compile(const struct fetch_source *source, struct code_location location,
                  const struct fetch_site *site, bool wants_number, struct compiled_fetch *compiled,
                  struct ebprof_error *error) {
    static const struct fetch_site function = {.kind = SITE_FUNCTION};
    struct emitter emitter = {location, site ?: &function, compiled, error, false};
    *compiled = (struct compiled_fetch){
        .program = {.at_exit = source_reads_result(source), .shapes = source->shapes}};
    if (source->path.start >= START_THREAD) {
        compiled->program.kind = source->path.start == START_THREAD    ? FETCH_THREAD
                                 : source->path.start == START_PROCESS ? FETCH_PROCESS
                                                                       : FETCH_CGROUP;
        compiled->format.style = STYLE_UNSIGNED;
        return 0;
    }
    const char *why = runtime_why_no_arguments(location.object);
    if (why && emitter.site->kind == SITE_FUNCTION)
        return fail(error, -ENOTSUP, "its arguments and result cannot be read: %s", why);
    if (source_reads_result(source) && emitter.site->kind != SITE_FUNCTION)
        return fail(error, -ESRCH, "a point has no result");
    int status = emit_source(&emitter, source);
    bool is_text = compiled->program.kind >= FETCH_TERMINATED;
    compiled->needs.memory |= is_text;
    if (status == 0 && emitter.is_too_long)
        status = fail(error, -ENOTSUP, "it takes too many steps, or reaches too far");
    if (status == 0 && wants_number && (is_text || compiled->format.style >= STYLE_FLOAT))
        status = fail(error, -ENOTSUP, "an integer is needed, and it is %s; use --by for that",
                      is_text ? "a string" : "a floating-point number");
    if (status < 0)
        fetch_format_clear(&compiled->format);
    return status;
}
