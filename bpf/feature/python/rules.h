// Matches a Python function's names against the rules.
#ifndef EBPROF_BPF_FEATURE_PYTHON_RULES_H
#define EBPROF_BPF_FEATURE_PYTHON_RULES_H

#include "bpf/feature/python/text.h"

ARRAY_MAP(python_rules, struct python_rule, 1, 0);
volatile struct python_control python_control = {};

enum { MAX_PREFIXES = 8, MAX_GLOB_STEPS = 1 << 16 };

// What may stand before the function's name and a dot: its module, or the end of its file's path.
struct prefix {
    __u16 part, start, length;
};

// Too large for the stack, and only threads that run Python need it.
struct python_scratch {
    struct utf8_reader reader;
    struct python_announcement function;
    struct python_seen seen;
    __u64 parameter[PYTHON_PARAMETER_WORDS];

    struct prefix prefixes[MAX_PREFIXES]; // The first is empty.
    __u32 prefix_count, wanted_prefixes;
    bool is_qualified, is_excluded;

    // Of the match under way.
    struct prefix prefix;
    __u32 token, at, star_token, star_at;
    bool fits;
};

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct python_scratch);
} python_scratches SEC(".maps");

INLINE struct python_scratch *own_python_scratch(void) {
    return bpf_task_storage_get(&python_scratches, bpf_get_current_task_btf(), 0,
                                BPF_LOCAL_STORAGE_GET_F_CREATE);
}

INLINE __u8 name_byte(const struct python_scratch *scratch, __u64 part, __u32 at) {
    barrier_var(part);
    return part < PYTHON_NAME_PARTS ? scratch->function.names[part][at % PYTHON_UTF8_SIZE] : 0;
}

INLINE __u8 subject_byte(const struct python_scratch *scratch, __u32 at) {
    struct prefix prefix = scratch->prefix;
    if (!prefix.length || at > prefix.length)
        return name_byte(scratch, PYTHON_FUNCTION, prefix.length ? at - prefix.length - 1 : at);
    __u8 byte = name_byte(scratch, prefix.part, prefix.start + at);
    return at == prefix.length || byte == '/' ? '.' : byte;
}

INLINE bool token_fits(const struct python_rule *rule, __u8 token, __u8 byte) {
    if (token < GLOB_FIRST_SET || token >= GLOB_FIRST_SET + PYTHON_GLOB_SETS)
        return token == GLOB_ANY || token == byte;
    return rule->sets[token % PYTHON_GLOB_SETS][byte / 8] >> byte % 8 & 1;
}

struct matching {
    struct python_scratch *scratch;
    const struct python_rule *rule;
};

// After a mismatch, the last star takes one byte more.
static long glob_step(__u32 round, struct matching *matching) {
    (void)round;
    struct python_scratch *scratch = matching->scratch;
    __u8 token = matching->rule->glob[scratch->token % PYTHON_GLOB_TOKENS];
    __u8 byte = subject_byte(scratch, scratch->at);
    if (token == GLOB_STAR) {
        scratch->star_token = ++scratch->token;
        scratch->star_at = scratch->at;
    } else if (!byte) {
        scratch->fits = token == GLOB_END;
        return STOP;
    } else if (token_fits(matching->rule, token, byte)) {
        scratch->token++;
        scratch->at++;
    } else if (scratch->star_token) {
        scratch->token = scratch->star_token;
        scratch->at = ++scratch->star_at;
    } else {
        return STOP;
    }
    return GO_ON;
}

SHARED int rule_fits_with_prefix(struct python_scratch *scratch, const struct python_rule *rule,
                                 __u32 prefix) {
    if (!settings.python || !scratch || !rule)
        return false;
    scratch->prefix = scratch->prefixes[prefix % MAX_PREFIXES];
    scratch->token = scratch->is_qualified ? 0 : rule->last_part;
    scratch->at = scratch->star_token = scratch->fits = 0;
    struct matching matching = {scratch, rule};
    repeat(MAX_GLOB_STEPS, glob_step, &matching);
    return scratch->fits;
}

// A glob with no dot names no module, or `parse*` would fit everything in a module `parser`.
INLINE bool rule_fits(struct python_scratch *scratch, const struct python_rule *rule) {
    __u32 prefixes = rule->last_part && scratch->is_qualified ? scratch->prefix_count : 1;
    for (__u32 prefix = 0; prefix < MAX_PREFIXES && prefix < prefixes; prefix++)
        if (rule_fits_with_prefix(scratch, rule, prefix))
            return true;
    return false;
}

INLINE void add_meaning(struct python_meaning *sum, const struct python_meaning *more) {
    sum->groups |= more->groups;
    sum->flags |= more->flags;
    sum->spans_begun |= more->spans_begun;
    sum->spans_ended |= more->spans_ended;
    for (int use = FETCH_FOR_BY; use <= FETCH_FOR_VALUE; use++)
        if (more->sources[use].start)
            sum->sources[use] = more->sources[use];
}

SHARED int apply_rule(struct python_scratch *scratch, __u32 index) {
    struct python_rule *rule = bpf_map_lookup_elem(&python_rules, &index);
    if (!settings.python || !scratch || !rule || !rule_fits(scratch, rule))
        return 0;
    rule->has_matched = true;
    scratch->function.is_named |= rule->is_name;
    scratch->function.is_early |=
        index < python_control.first_late_rule && (rule->meaning.flags & ROW_TIMED);
    if (rule->kind == PYTHON_RULE_EXCLUDES)
        scratch->is_excluded = true;
    else if (rule->kind == PYTHON_RULE_CLEARS)
        scratch->function.meaning.flags &= ~rule->meaning.flags;
    else if (rule->kind == PYTHON_RULE_ASKS || !scratch->is_excluded)
        add_meaning(&scratch->function.meaning, &rule->meaning);
    return 0;
}

static long rule_step(__u32 index, struct python_scratch **scratch) {
    apply_rule(*scratch, index);
    return GO_ON;
}

// Leaves in the scratch what the rules ask of the function whose names are there.
INLINE void apply_rules(struct python_scratch *scratch) {
    scratch->function.meaning = (struct python_meaning){};
    scratch->is_excluded = scratch->function.is_named = scratch->function.is_early = false;
    repeat(python_control.rule_count, rule_step, &scratch);
}

#endif
