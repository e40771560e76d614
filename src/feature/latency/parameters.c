#include "feature/latency/parameters.h"

#include "base/text.h"
#include "fetch/arguments.h"

struct known_parameters {
    uint64_t key; // The row, and the identity of the entry: a row's clones differ.
    struct named_arguments arguments;
    UT_hash_handle hh;
};

static const struct named_arguments *arguments_of(struct known_parameters **known,
                                                  const struct catalog *catalog,
                                                  const struct slow_event *slow) {
    uint32_t row = slow->event.epoch_row % MAX_ROWS;
    uint64_t key = (uint64_t)row << 32 | slow->entry_identity;
    size_t count = HASH_COUNT(*known);
    struct known_parameters *entry = table_find_or_add(*known, key, key);
    struct code_location function;
    if (HASH_COUNT(*known) != count &&
        catalog_find_entry(catalog, row, slow->entry_identity, &function) &&
        !named_arguments_read(function, COUNT_OF(slow->arguments), &entry->arguments))
        return NULL;
    return entry ? &entry->arguments : NULL;
}

bool name_parameters(struct known_parameters **known, const struct catalog *catalog,
                     const struct slow_event *slow, struct ebprof_call *call) {
    if (!call->known_arguments)
        return true;
    const struct named_arguments *arguments = arguments_of(known, catalog, slow);
    if (!arguments)
        return false;
    list_each (argument, arguments) {
        if (argument->is_result && !call->has_result)
            continue;
        uint64_t word = argument->is_result ? slow->result : slow->arguments[argument->word];
        struct ebprof_parameter *parameter = list_push_new(&call->parameters);
        if (!parameter || !text_copy(&parameter->name, argument->name) ||
            !(parameter->value = named_argument_format(argument, word)))
            return false;
    }
    return true;
}

static void free_entry(struct known_parameters *entry) {
    named_arguments_clear(&entry->arguments);
    free(entry);
}

void known_parameters_free(struct known_parameters **known) {
    table_free(*known, free_entry);
}
