// The one table of subcommands and options, which drives both parsing and --help.
#ifndef EBPROF_CLI_OPTIONS_H
#define EBPROF_CLI_OPTIONS_H

#include "request.h"

struct subcommand {
    const char *name; // Empty for profiling.
    const char *synopsis, *purpose;
    size_t least_operands, most_operands;
};

extern const struct subcommand subcommands[ACTION_COUNT];

// Each kind of value, with the type of the member that takes it.
enum value_kind {
    VALUE_NONE,     // bool
    VALUE_TEXT,     // const char *
    VALUE_TEXTS,    // struct ebprof_strings; the option is repeatable
    VALUE_COUNT,    // uint32_t or uint64_t
    VALUE_SIZE,     // uint32_t or uint64_t
    VALUE_DURATION, // uint64_t
    VALUE_PERCENT,  // double
    VALUE_PIDS,     // struct ebprof_options
    VALUE_RATE,     // struct ebprof_options
    VALUE_RETURNS,  // enum ebprof_returns
    VALUE_FORMAT,   // int
    VALUE_COLUMN,   // enum ebprof_column
    VALUE_ENDPOINT, // struct endpoint
};

struct option_spec {
    char letter; // 0 for none.
    const char *name;
    const char *value_name; // NULL for VALUE_NONE.
    enum value_kind kind;
    size_t offset, size; // Of its member in struct request.
    unsigned actions;    // Bit N is set if enum action N takes it.
    const char *help;
    bool positive;       // 0 is refused.
    uint64_t for_zero;   // What is stored for 0, where the library takes 0 for "not given".
    const char *implied; // The value when none follows; NULL if one must.
    const char *heading; // Of the part of --help that begins here.
};

// Ends with a NULL name.
extern const struct option_spec option_specs[];

static inline bool option_applies(const struct option_spec *option, enum action action) {
    return option->actions >> action & 1;
}

// Reads `text` into the option's member of `request`. Messages call the option `spelling`.
int option_store(const struct option_spec *option, const char *spelling, const char *text,
                 struct request *request, struct ebprof_error *error);

int strings_append(struct ebprof_strings *strings, const char *text, struct ebprof_error *error);

void print_help(enum action action, FILE *stream);

#endif
