// Turns a source into the program that reads it at one function or point.
#ifndef EBPROF_FETCH_COMPILE_H
#define EBPROF_FETCH_COMPILE_H

#include "arch/usdt_operands.h"
#include "fetch/format.h"
#include "fetch/syntax.h"
#include "target/address_space.h"

enum site_kind { SITE_FUNCTION, SITE_USDT, SITE_LINE };

// What kind of place a probe's location is. Zeros stand for a function.
struct fetch_site {
    enum site_kind kind;
    size_t operand_count;
    struct fetch_operand operands[MAX_OPERANDS];
};

// What must be at the probe as it is at the place that the probe stands for.
struct fetch_needs {
    uint32_t registers;       // As register_bit() gives them.
    uint32_t entry_registers; // For a program that runs at the exit.
    bool memory;              // Other than the stack.
    bool stack;
};

struct compiled_fetch {
    struct fetch program;
    struct fetch_format format; // For the caller to clear.
    struct fetch_needs needs;
};

// `site` may be NULL for a function. Fails with -ESRCH if the place has nothing that the source
// could start from, -ENOENT for a later name that is wrong, and -ENOTSUP for what is there but
// cannot be read. The message does not repeat the source.
int fetch_compile(const struct fetch_source *source, struct code_location location,
                  const struct fetch_site *site, bool wants_number, struct compiled_fetch *compiled,
                  struct ebprof_error *error);

#endif
