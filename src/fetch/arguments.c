#include "fetch/arguments.h"

#include <string.h>

#include "binary/symbols.h"
#include "fetch/parameters.h"

// Whether the program only takes some bits of one of those registers.
static bool is_in_register(const struct fetch *program, unsigned words, bool go,
                           struct named_argument *argument) {
    const struct fetch_step *steps = program->steps;
    if (program->kind != FETCH_NUMBER || !program->step_count || program->step_count > 2 ||
        steps[0].operation != FETCH_ADD_REGISTER)
        return false;
    argument->bits =
        program->step_count == 2 ? steps[1] : (struct fetch_step){0, FETCH_BITS, 0, 64};
    if (argument->bits.operation != FETCH_BITS && argument->bits.operation != FETCH_SIGNED_BITS)
        return false;
    if (argument->is_result)
        return register_saved_word(result_register(0, go)) == (unsigned)steps[0].operand;
    for (argument->word = 0; argument->word < words; argument->word++)
        if (register_saved_word(argument_register(argument->word, go)) ==
            (unsigned)steps[0].operand)
            return true;
    return false;
}

// What takes a load to show, as a string does, is shown by its address.
static bool add_argument(struct code_location function, struct path path, unsigned words,
                         struct named_arguments *arguments) {
    static const enum suffix suffixes[] = {SUFFIX_AUTO, SUFFIX_HEX};
    bool go = object_go_uses_registers(function.object, function.address);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        struct fetch_source source = {"", .path = path};
        source.path.suffix = suffixes[i];
        source.path.bytes = sizeof(uint64_t);
        struct compiled_fetch compiled;
        struct named_argument argument = {.is_result = path.start == START_RESULT};
        if (fetch_compile(&source, function, NULL, false, &compiled, NULL) < 0)
            return true;
        if (!is_in_register(&compiled.program, words, go, &argument)) {
            fetch_format_clear(&compiled.format);
            continue;
        }
        argument.name = strndup(path.name.start, (size_t)path.name.length);
        argument.format = compiled.format;
        if (argument.name && list_push(arguments, argument))
            return true;
        free(argument.name);
        fetch_format_clear(&argument.format);
        return false;
    }
    return true;
}

bool named_arguments_read(struct code_location function, unsigned words,
                          struct named_arguments *arguments) {
    enum { NAME_LIMIT = 256 };
    struct parameters *parameters = NULL;
    bool is_known = parameters_read(function, &parameters, NULL) == 0, whole = true;
    for (size_t i = 0; is_known && whole && i < parameters->signature.parameters.count; i++) {
        const char *name = parameters->signature.parameters.items[i].name;
        if (name[0] && !strchr("~.", name[0]))
            whole = add_argument(
                function, (struct path){START_NAME, .name = {name, (int)strnlen(name, NAME_LIMIT)}},
                words, arguments);
    }
    free(parameters);
    return whole &&
           (!is_known || add_argument(function, (struct path){START_RESULT, .name = {"ret", 3}},
                                      words, arguments));
}

void named_arguments_clear(struct named_arguments *arguments) {
    list_each (argument, arguments) {
        free(argument->name);
        fetch_format_clear(&argument->format);
    }
    list_free(arguments);
}

char *named_argument_format(const struct named_argument *argument, uint64_t word) {
    return fetch_format_number(&argument->format, fetch_take_bits(&argument->bits, word));
}
