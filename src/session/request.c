#include "session/request.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum {
    DEFAULT_HOT = 10,
    MAX_HOT = 200,
    MAX_PIDS = 1024,
    DEFAULT_CATEGORIES = 256,
    MOST_CATEGORIES = 60000,
    DEFAULT_CALLS = 100000,
    MOST_CALLS = 2000000,
    MOST_RING_BYTES = 1 << 30,
    DEFAULT_SAMPLE_HZ = 499,
    SYSTEM_SAMPLE_HZ = 49,
    MOST_SAMPLE_HZ = 10000,
};

static void *own(struct request *request, void *memory) {
    if (memory && list_push(&request->owned, memory))
        return memory;
    free(memory);
    return NULL;
}

static bool own_text(struct request *request, const char **text) {
    return !*text || (*text = own(request, strdup(*text)));
}

static bool own_strings(struct request *request, struct ebprof_strings *strings) {
    const char **copies = own(request, calloc(strings->count + 1, sizeof *copies));
    for (size_t i = 0; copies && i < strings->count; i++)
        if (!(copies[i] = own(request, strdup(strings->items[i] ? strings->items[i] : ""))))
            return false;
    strings->items = copies;
    return copies;
}

static bool own_options(struct request *request) {
    struct ebprof_options *options = &request->options;
    struct ebprof_strings *lists[] = {
        &options->command, &options->functions,  &options->excluded, &options->debug_files,
        &options->groups,  &options->spans,      &options->by,       &options->values,
        &options->marks,   &options->allocators, &options->callees};
    for (size_t i = 0; i < sizeof lists / sizeof(struct ebprof_strings *); i++)
        if (!own_strings(request, lists[i]))
            return false;
    int *pids = own(request, calloc(options->pid_count + 1, sizeof *pids));
    if (pids && options->pid_count)
        memcpy(pids, options->pids, options->pid_count * sizeof *pids);
    options->pids = pids;
    return pids && own_text(request, &options->cgroup) && own_text(request, &options->comm) &&
           own_text(request, &options->root) && own_text(request, &options->heap_log);
}

static int check_targets(const struct ebprof_options *options, struct ebprof_error *error) {
    int kinds = !!options->pid_count + !!options->command.count +
                (options->all || options->cgroup || options->comm);
    if (kinds != 1)
        return fail_usage(error,
                          "%s: give one of -p PID, -- COMMAND, -a, --cgroup PATH or --comm NAME",
                          kinds ? "two kinds of target" : "no target");
    if (options->pid_count > MAX_PIDS)
        return fail_usage(error, "at most %d processes can be listed; use --comm or --cgroup",
                          MAX_PIDS);
    for (size_t i = 0; i < options->pid_count; i++)
        if (!options->pids || options->pids[i] <= 0)
            return fail_usage(error, "a process ID must be above 0");
    if ((options->comm && !options->comm[0]) || (options->cgroup && !options->cgroup[0]))
        return fail_usage(error, "--comm and --cgroup need a name that is not empty");
    return 0;
}

static int settle_limit(uint32_t *value, uint32_t usual, uint32_t most, const char *option,
                        struct ebprof_error *error) {
    if (!*value)
        *value = usual;
    return *value <= most ? 0 : fail_usage(error, "%s can be at most %u", option, most);
}

static int settle_numbers(struct ebprof_options *options, struct ebprof_error *error) {
    if (!isfinite(options->budget_percent) || options->budget_percent < 0 ||
        options->budget_percent > 100)
        return fail_usage(error, "--budget is a percentage above 0 and up to 100");
    if (options->returns > EBPROF_RETURNS_TRAMPOLINE)
        return fail_usage(error, "--returns is auto, sites or trampoline");
    if (options->groups.count > MAX_GROUPS || options->spans.count > MAX_SPANS)
        return fail_usage(error, "there can be at most %d groups and %d spans", MAX_GROUPS,
                          MAX_SPANS);
    options->heap |= options->allocators.count || options->heap_log || options->heap_sample_bytes;
    options->tree |= options->callees.count != 0;
    int status = settle_limit(&options->hot, 0, MAX_HOT, "--hot", error);
    if (status == 0)
        status =
            settle_limit(&options->sample_hz, options->all ? SYSTEM_SAMPLE_HZ : DEFAULT_SAMPLE_HZ,
                         MOST_SAMPLE_HZ, "--sample", error);
    if (status == 0)
        status = settle_limit(&options->max_categories, DEFAULT_CATEGORIES, MOST_CATEGORIES,
                              "--max-categories", error);
    if (status == 0)
        status = settle_limit(&options->max_calls, DEFAULT_CALLS, MOST_CALLS, "--max-calls", error);
    return status < 0
               ? status
               : settle_limit(&options->ring_bytes, 0, MOST_RING_BYTES, "--ring-size", error);
}

// Takes over the label.
static struct selector *add_selector(struct request *request, enum purpose purpose, size_t number,
                                     char *label) {
    if (!own(request, label) ||
        !list_push(
            &request->selectors,
            (struct selector){.purpose = purpose, .number = (unsigned)number, .label = label}))
        return NULL;
    return &request->selectors.items[request->selectors.count - 1];
}

static int select_for(struct request *request, enum purpose purpose, size_t number, char *label,
                      struct ebprof_strings arguments, struct ebprof_error *error) {
    struct selector *selector = add_selector(request, purpose, number, label);
    int status = selector ? 0 : fail_memory(error);
    for (size_t i = 0; status == 0 && i < arguments.count; i++)
        status = patterns_parse(arguments.items[i], &selector->patterns, error);
    if (status < 0 || (purpose != PURPOSE_ROOT && purpose != PURPOSE_CALLEES))
        return status;
    return patterns_refuse_points(&selector->patterns, selector->label, error);
}

static struct ebprof_strings one(const char *const *text) {
    return (struct ebprof_strings){text, 1};
}

// Splits "NAME=REST", and adds the name to a list.
static int split_name(struct request *request, struct names *names, const char *argument,
                      const char *form, const char **rest, struct ebprof_error *error) {
    const char *equals = strchr(argument, '=');
    if (!equals || equals == argument || !equals[1])
        return fail_usage(error, "'%s' is not of the form %s", argument, form);
    char *name = own(request, strndup(argument, (size_t)(equals - argument)));
    list_each (other, names)
        if (name && strcmp(*other, name) == 0)
            return fail_usage(error, "the name '%s' is used twice; give each %s its own", name,
                              form);
    *rest = equals + 1;
    return name && list_push(names, name) ? 0 : fail_memory(error);
}

static int read_group(struct request *request, size_t number, struct ebprof_error *error) {
    const char *patterns = NULL;
    int status = split_name(request, &request->group_names, request->options.groups.items[number],
                            "--group NAME=PATTERN,...", &patterns, error);
    return status < 0 ? status
                      : select_for(request, PURPOSE_GROUP, number,
                                   text_format("--group %s: ", request->group_names.items[number]),
                                   one(&patterns), error);
}

static int read_span(struct request *request, size_t number, struct ebprof_error *error) {
    const char *argument = request->options.spans.items[number], *ends = NULL;
    struct patterns both = {0};
    int status =
        split_name(request, &request->span_names, argument, "--span NAME=BEGIN,END", &ends, error);
    if (status == 0)
        status = patterns_parse(ends, &both, error);
    if (status == 0 && both.count != 2)
        status = fail_usage(error, "'%s' is not of the form --span NAME=BEGIN,END", argument);
    for (size_t i = 0; status == 0 && i < 2; i++)
        status = select_for(request, i ? PURPOSE_SPAN_END : PURPOSE_SPAN_BEGIN, number,
                            text_format("--span %s: ", request->span_names.items[number]),
                            one((const char *const *)&both.items[i].text), error);
    patterns_free(&both);
    return status;
}

static bool is_span_name(const struct request *request, const char *name) {
    list_each (span, &request->span_names)
        if (strcmp(*span, name) == 0)
            return true;
    return false;
}

static int refuse_result_of_span(const char *argument, bool is_value, struct ebprof_error *error) {
    return fail_usage(
        error, "%s %s: a span has no result; use argN of its BEGIN, or time a function with -f",
        is_value ? "--value" : "--by", argument);
}

static int read_fetch_rule(struct request *request, const char *argument, bool is_value,
                           struct ebprof_error *error) {
    const char *equals = strrchr(argument, '=');
    struct fetch_rule rule = {is_value ? "--value" : "--by", argument, .is_value = is_value};
    int status =
        source_parse(equals ? equals + 1 : argument, rule.option, is_value, &rule.source, error);
    if (status == 0 && equals) {
        const char *names = own(request, strndup(argument, (size_t)(equals - argument)));
        status = names ? patterns_parse(names, &rule.patterns, error) : fail_memory(error);
        if (status == 0 && !is_span_name(request, names))
            status = select_for(request, PURPOSE_FETCH, 0,
                                strdup(is_value ? "--value: " : "--by: "), one(&names), error);
        else if (status == 0 && source_reads_result(&rule.source))
            status = refuse_result_of_span(argument, is_value, error);
    }
    if (status == 0 && list_push(&request->fetch_rules, rule))
        return 0;
    patterns_free(&rule.patterns);
    return status < 0 ? status : fail_memory(error);
}

static int read_selectors(struct request *request, struct ebprof_error *error) {
    const struct ebprof_options *options = &request->options;
    int status = options->functions.count
                     ? select_for(request, PURPOSE_TIME, 0, strdup(""), options->functions, error)
                     : 0;
    if (status == 0 && options->callees.count)
        status =
            select_for(request, PURPOSE_CALLEES, 0, strdup("--callees: "), options->callees, error);
    if (status == 0 && options->root)
        status =
            select_for(request, PURPOSE_ROOT, 0, strdup("--root: "), one(&options->root), error);
    if (status == 0 && options->marks.count)
        status = select_for(request, PURPOSE_MARK, 0, strdup("--mark: "), options->marks, error);
    for (size_t i = 0; status == 0 && i < options->groups.count; i++)
        status = read_group(request, i, error);
    for (size_t i = 0; status == 0 && i < options->spans.count; i++)
        status = read_span(request, i, error);
    for (size_t i = 0; status == 0 && i < options->by.count; i++)
        status = read_fetch_rule(request, options->by.items[i], false, error);
    for (size_t i = 0; status == 0 && i < options->values.count; i++)
        status = read_fetch_rule(request, options->values.items[i], true, error);
    for (size_t i = 0; status == 0 && i < options->excluded.count; i++)
        status = patterns_parse(options->excluded.items[i], &request->excluded, error);

    return status;
}

static bool times_functions(const struct request *request) {
    list_each (selector, &request->selectors)
        if (selector->purpose != PURPOSE_SPAN_BEGIN && selector->purpose != PURPOSE_SPAN_END &&
            selector->purpose != PURPOSE_MARK)
            return true;
    return request->options.hot;
}

// `given` has the limits as the caller left them.
static int check_effects(struct request *request, const struct ebprof_options *given,
                         struct ebprof_error *error) {
    const struct ebprof_options *options = &request->options;
    bool functions = times_functions(request), rows = functions || options->spans.count;
    list_each (rule, &request->fetch_rules)
        if (rows && !functions && source_reads_result(&rule->source))
            return refuse_result_of_span(rule->text, rule->is_value, error);
#define NEEDS_ROWS(option) option " has no effect without a timed function; name one with -f"
    const struct {
        bool idle;
        const char *warning;
    } checks[] = {
        {!rows && options->by.count, NEEDS_ROWS("--by")},
        {!rows && options->values.count, NEEDS_ROWS("--value")},
        {!rows && options->warmup, NEEDS_ROWS("--warmup")},
        {!functions && options->excluded.count, NEEDS_ROWS("-x")},
        {!request->selectors.count && !functions && options->budget_percent > 0,
         "--budget has no effect on the heap, which stays exact; --heap-sample makes it cheaper"},
        {!rows && options->slow_ns,
         "--slow lists no call without a timed function; name one with -f"},
        {given->max_categories && !options->by.count,
         "--max-categories has no effect without --by"},
        {given->max_calls && !options->record_calls,
         "--max-calls has no effect without --record-calls or a trace"},
        {given->max_blocks && !options->heap, "--max-blocks has no effect without --heap"},
        {given->max_sites && !options->heap, "--max-sites has no effect without --heap"},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (checks[i].idle && !list_push(&request->warnings, checks[i].warning))
            return fail_memory(error);
    return 0;
}

int request_read(const struct ebprof_options *options, struct request *request,
                 struct ebprof_error *error) {
    *request = (struct request){.options = *options};
    int status = check_targets(options, error);
    if (status == 0)
        status = settle_numbers(&request->options, error);
    if (status == 0)
        status = own_options(request) ? read_selectors(request, error) : fail_memory(error);
    if (status == 0 && !request->selectors.count && !request->options.heap &&
        !request->options.sample && !request->options.hot)
        request->options.hot = DEFAULT_HOT;
    request->needs_hot = options->hot && !options->sample;
    request->options.sample |= request->options.hot != 0;
    return status < 0 ? status : check_effects(request, options, error);
}

void request_clear(struct request *request) {
    list_each (selector, &request->selectors)
        patterns_free(&selector->patterns);
    list_each (rule, &request->fetch_rules)
        patterns_free(&rule->patterns);
    list_each (memory, &request->owned)
        free(*memory);
    patterns_free(&request->excluded);
    list_free(&request->selectors);
    list_free(&request->fetch_rules);
    list_free(&request->group_names);
    list_free(&request->span_names);
    list_free(&request->warnings);
    list_free(&request->owned);
}

const struct fetch_rule *request_fetch_rule(const struct request *request, const char *name,
                                            bool is_value) {
    const struct fetch_rule *general = NULL, *specific = NULL;
    list_each (rule, &request->fetch_rules) {
        if (rule->is_value == is_value && !rule->patterns.count)
            general = rule;
        list_each (pattern, &rule->patterns)
            if (rule->is_value == is_value && pattern->name && pattern_fits_name(pattern, name))
                specific = rule;
    }
    return specific ?: general;
}

bool request_matches_processes(const struct request *request) {
    return request->options.all || request->options.cgroup || request->options.comm;
}

bool request_takes_new_processes(const struct request *request) {
    return request_matches_processes(request) || request->options.follow;
}

bool request_names_python(const struct request *request) {
    list_each (selector, &request->selectors)
        list_each (pattern, &selector->patterns)
            if (pattern->python)
                return true;
    return false;
}
