// The caller's options, checked, copied and parsed.
#ifndef EBPROF_SESSION_REQUEST_H
#define EBPROF_SESSION_REQUEST_H

#include "bpf/wire/core.h"
#include "ebprof/profiler.h"
#include "fetch/syntax.h"
#include "select/select.h"

// Why some functions are wanted.
enum purpose {
    PURPOSE_TIME,
    PURPOSE_CALLEES,
    PURPOSE_ROOT,
    PURPOSE_GROUP,
    PURPOSE_SPAN_BEGIN,
    PURPOSE_SPAN_END,
    PURPOSE_MARK,
    PURPOSE_FETCH,
};

struct selector {
    enum purpose purpose;
    unsigned number; // Of the group or span.
    char *label;     // The option, for messages; empty for -f.
    struct patterns patterns;
};

struct fetch_rule {
    const char *option;
    const char *text; // As it was given.
    bool is_value;
    struct patterns patterns; // None for every row.
    struct fetch_source source;
};

struct names {
    char **items;
    size_t count;
};

enum { SWITCHES = EBPROF_SWITCH_HEAP + 1 };

struct request {
    struct ebprof_options options; // Its strings belong to the request.
    bool needs_hot; // --hot was given without --sample, so samples alone are no result.
    LIST(struct selector) selectors;
    struct patterns excluded;
    struct names group_names, span_names;
    LIST(struct fetch_rule) fetch_rules;
    LIST(const char *) warnings; // Of options that can have no effect.
    LIST(void *) owned;
    uint64_t switched_on_at[SWITCHES]; // By the monotonic clock; 0 unless that was during the run.
    bool has_changed;                  // Functions have been added or removed during the run.
};

int request_read(const struct ebprof_options *options, struct request *request,
                 struct ebprof_error *error);
void request_clear(struct request *request);

// A rule for the function itself comes before one for every row; otherwise the last counts.
// NULL if there is none.
const struct fetch_rule *request_fetch_rule(const struct request *request, const char *name,
                                            bool is_value);

// Whether targets come and go by name or cgroup; and whether they may be processes yet unborn.
bool request_matches_processes(const struct request *request);
bool request_takes_new_processes(const struct request *request);

bool request_names_python(const struct request *request);

#endif
