// Turns the patterns that begin with `py:` into the rules that the programs match names against.
#ifndef EBPROF_FEATURE_PYTHON_CALLS_RULES_H
#define EBPROF_FEATURE_PYTHON_CALLS_RULES_H

#include "session/request.h"

struct rule {
    struct python_rule wire;
    char *glob;
    const char *label; // Its option, for messages. NULL unless it asks for functions.
    bool is_undone;    // The same pattern has been removed since.
};

struct rules {
    struct rule *items;
    size_t count;
};

int rules_read(struct rules *rules, const struct request *request, struct ebprof_error *error);
void rules_clear(struct rules *rules);

// For a change during the run. `flags` are those of a row.
int rules_ask(struct rules *rules, const char *glob, uint32_t flags, struct ebprof_error *error);
int rules_take_back(struct rules *rules, const char *glob, uint32_t flags,
                    struct ebprof_error *error);

// The first that still asks for functions; or NULL.
const struct rule *rules_first_asking(const struct rules *rules);

// With no rule, nothing is read.
struct python_source python_source_of(const struct fetch_rule *rule);

#endif
