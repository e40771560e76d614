#include "feature/python_calls/rules.h"

#include <string.h>

#include "base/error.h"
#include "fetch/format.h"
#include "select/pattern_match.h"

// ---- Globs

// The end of the set that starts at a bracket; NULL if it is no set.
static const char *end_of_set(const char *bracket) {
    const char *first = bracket + 1 + (bracket[1] == '!' || bracket[1] == '^');
    const char *closing = *first ? strchr(first + 1, ']') : NULL;
    return closing ? closing + 1 : NULL;
}

static bool fill_set(__u8 *set, const char *start, const char *end) {
    char *glob = strndup(start, (size_t)(end - start));
    for (unsigned byte = 1; glob && byte <= UINT8_MAX; byte++)
        set[byte / 8] |= glob_matches(glob, (char[]){(char)byte, '\0'}) << byte % 8;
    free(glob);
    return glob != NULL;
}

static int compile_glob(const char *glob, struct python_rule *rule, struct ebprof_error *error) {
    size_t count = 0, sets = 0;
    for (const char *at = glob, *next; *at; at = next) {
        const char *set_end = *at == '[' ? end_of_set(at) : NULL;
        bool is_escaped = *at == '\\' && at[1];
        uint8_t token = (uint8_t)at[is_escaped];
        next = set_end ?: at + 1 + is_escaped;
        if (count + 1 == PYTHON_GLOB_TOKENS || (set_end && sets == PYTHON_GLOB_SETS))
            return fail_usage(error,
                              "'py:%.100s' is too long, or has over %d sets; shorten it with *",
                              glob, PYTHON_GLOB_SETS);
        if (set_end &&
            !fill_set(rule->sets[(GLOB_FIRST_SET + sets) % PYTHON_GLOB_SETS], at, set_end))
            return fail_memory(error);
        rule->glob[count++] = set_end       ? (uint8_t)(GLOB_FIRST_SET + sets++)
                              : *at == '*'  ? GLOB_STAR
                              : *at == '?'  ? GLOB_ANY
                              : token < ' ' ? ' '
                                            : token;
        rule->last_part = token == '.' ? (uint16_t)count : rule->last_part;
    }
    return 0;
}

static int add_rule(struct rules *rules, const char *glob, enum python_rule_kind kind,
                    struct python_meaning meaning, const char *label, struct ebprof_error *error) {
    struct rule rule = {.wire = {.meaning = meaning, .kind = kind}, .label = label};
    rule.wire.is_name = label && !glob_has_wildcard(glob);
    if (rules->count == PYTHON_MAX_RULES)
        return fail(error, -E2BIG, "at most %d patterns can name Python functions; use globs",
                    PYTHON_MAX_RULES);
    int status = compile_glob(glob, &rule.wire, error);
    if (status < 0 || ((rule.glob = strdup(glob)) && list_push(rules, rule)))
        return status;
    free(rule.glob);
    return fail_memory(error);
}

// ---- Sources

static bool is_readable(const struct fetch_source *source) {
    return !source->path.step_count && !source->has_length &&
           (size_t)source->path.name.length < PYTHON_PARAMETER_WORDS * sizeof(__u64);
}

struct python_source python_source_of(const struct fetch_rule *rule) {
    static const struct python_source starts[] = {
        [START_ARGUMENT] = {.start = PYTHON_BY_POSITION},
        [START_RESULT] = {.start = PYTHON_RESULT},
        [START_NAME] = {.start = PYTHON_BY_NAME},
        [START_THREAD] = {.start = PYTHON_TASK, .parameter = FETCH_THREAD},
        [START_PROCESS] = {.start = PYTHON_TASK, .parameter = FETCH_PROCESS},
        [START_CGROUP] = {.start = PYTHON_TASK, .parameter = FETCH_CGROUP}};
    if (!rule)
        return (struct python_source){0};
    const struct path *path = &rule->source.path;
    struct python_source source = is_readable(&rule->source) && path->start < COUNT_OF(starts)
                                      ? starts[path->start]
                                      : (struct python_source){.start = PYTHON_UNREADABLE};
    source.shapes = rule->source.shapes;
    source.style = path->suffix == SUFFIX_HEX ? STYLE_HEX : STYLE_SIGNED;
    if (source.start == PYTHON_BY_POSITION)
        source.parameter = path->argument;
    __u64 name[PYTHON_PARAMETER_WORDS] = {0};
    if (source.start == PYTHON_BY_NAME)
        source.parameter =
            python_parameter_hash(memcpy(name, path->name.start, (size_t)path->name.length));
    return source;
}

static int add_source(struct rules *rules, const struct fetch_rule *rule, const char *glob,
                      bool must_be_readable, struct ebprof_error *error) {
    struct python_meaning meaning = {0};
    meaning.sources[rule->is_value] = python_source_of(rule);
    if (must_be_readable && !is_readable(&rule->source))
        return fail_usage(error,
                          "%s %s cannot be read in a Python function: give a parameter's name, "
                          "argN or ret, with no member or offset",
                          rule->option, rule->source.text);
    return add_rule(rules, glob, PYTHON_RULE_ASKS, meaning, NULL, error);
}

// Those for every function come first, so that one for a function itself counts.
static int add_sources(struct rules *rules, const struct request *request,
                       struct ebprof_error *error) {
    bool has_native = false, has_python = rules_first_asking(rules);
    list_each (selector, &request->selectors)
        list_each (pattern, &selector->patterns)
            has_native |= !pattern->python;
    int status = 0;
    list_each (rule, &request->fetch_rules)
        if (status == 0 && !rule->patterns.count)
            status = add_source(rules, rule, "*", has_python && !has_native, error);
    list_each (rule, &request->fetch_rules)
        list_each (pattern, &rule->patterns)
            if (status == 0 && pattern->python)
                status = add_source(rules, rule, pattern->python, true, error);
    return status;
}

// ---- Selectors

static struct python_meaning meaning_of(const struct selector *selector) {
    switch (selector->purpose) {
    case PURPOSE_SPAN_BEGIN:
        return (struct python_meaning){.spans_begun = 1U << selector->number};
    case PURPOSE_SPAN_END:
        return (struct python_meaning){.spans_ended = 1U << selector->number};
    case PURPOSE_MARK:
        return (struct python_meaning){.flags = ROW_MARK};
    case PURPOSE_ROOT:
        return (struct python_meaning){.flags = ROW_TIMED | ROW_ROOT};
    case PURPOSE_CALLEES:
        return (struct python_meaning){.flags = ROW_TIMED | ROW_PICKS_CALLEES};
    case PURPOSE_GROUP:
        return (struct python_meaning){.groups = UINT64_C(1) << selector->number,
                                       .flags = ROW_TIMED};
    default:
        return (struct python_meaning){.flags = ROW_TIMED};
    }
}

int rules_read(struct rules *rules, const struct request *request, struct ebprof_error *error) {
    int status = 0;
    list_each (pattern, &request->excluded)
        if (status == 0 && pattern->python)
            status = add_rule(rules, pattern->python, PYTHON_RULE_EXCLUDES,
                              (struct python_meaning){0}, NULL, error);
    list_each (selector, &request->selectors) {
        struct python_meaning meaning = meaning_of(selector);
        bool is_excludable = (meaning.flags & (ROW_TIMED | ROW_ROOT)) == ROW_TIMED;
        list_each (pattern, &selector->patterns)
            if (status == 0 && pattern->python)
                status =
                    add_rule(rules, pattern->python,
                             is_excludable ? PYTHON_RULE_ASKS_UNLESS_EXCLUDED : PYTHON_RULE_ASKS,
                             meaning, selector->label, error);
    }
    return status ?: add_sources(rules, request, error);
}

void rules_clear(struct rules *rules) {
    list_each (rule, rules)
        free(rule->glob);
    list_free(rules);
}

int rules_ask(struct rules *rules, const char *glob, uint32_t flags, struct ebprof_error *error) {
    return add_rule(rules, glob, PYTHON_RULE_ASKS_UNLESS_EXCLUDED,
                    (struct python_meaning){.flags = flags}, "", error);
}

int rules_take_back(struct rules *rules, const char *glob, uint32_t flags,
                    struct ebprof_error *error) {
    int status = add_rule(rules, glob, PYTHON_RULE_CLEARS, (struct python_meaning){.flags = flags},
                          NULL, error);
    list_each (rule, rules)
        rule->is_undone |= status == 0 && rule->wire.kind == PYTHON_RULE_ASKS_UNLESS_EXCLUDED &&
                           (flags & ROW_TIMED) &&
                           (strcmp(rule->glob, glob) == 0 || strcmp(glob, "*") == 0);
    return status;
}

const struct rule *rules_first_asking(const struct rules *rules) {
    list_each (rule, rules)
        if (rule->label && !rule->is_undone)
            return rule;
    return NULL;
}
