// The syntax of a source, such as "node->shape->rows", "*(arg2+8):u32" or "arg1:str(arg2)".
#ifndef EBPROF_FETCH_SYNTAX_H
#define EBPROF_FETCH_SYNTAX_H

#include "base/list.h"
#include "bpf/wire/core.h"

enum { MAX_PATH_STEPS = 16 };

// A part of the source's text.
struct token {
    const char *start;
    int length;
};

enum path_start {
    START_ARGUMENT,
    START_RESULT,
    START_NAME,
    START_THREAD,
    START_PROCESS,
    START_CGROUP
};
enum path_operation { PATH_MEMBER, PATH_ELEMENT, PATH_LOAD, PATH_ADD };

struct path_step {
    enum path_operation operation;
    struct token name; // Of a member.
    int64_t number;    // An index, or bytes.
};

enum suffix {
    SUFFIX_NONE,
    SUFFIX_AUTO, // By its declared type, which is usual except for argN and ret.
    SUFFIX_SIGNED,
    SUFFIX_UNSIGNED,
    SUFFIX_HEX,
    SUFFIX_TEXT,
};

struct path {
    enum path_start start;
    unsigned argument; // From 0.
    struct token name;
    struct path_step steps[MAX_PATH_STEPS];
    size_t step_count;
    enum suffix suffix;
    unsigned bytes; // Of a number with a suffix.
};

// It points into its text.
struct fetch_source {
    const char *text;
    struct path path;
    bool has_length, shapes;
    struct path length;
};

// `option` starts any message, as "--by" does. With `wants_number`, strings are refused.
int source_parse(const char *text, const char *option, bool wants_number,
                 struct fetch_source *source, struct ebprof_error *error);

// Whether it takes DWARF to follow.
bool path_needs_types(const struct path *path);

static inline bool source_reads_result(const struct fetch_source *source) {
    return source->path.start == START_RESULT;
}

// Switches on what the programs need to read it.
void source_configure(const struct fetch_source *source, bool wants_number,
                      struct settings *settings);

bool token_is(struct token token, const char *text);

#endif
