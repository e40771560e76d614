// Reading an option's value into its member of the request.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "options.h"

// One option as it was typed, and where it goes.
struct setting {
    const struct option_spec *option;
    const char *spelling, *text;
    void *member;
    struct ebprof_error *error;
};

static int refuse(const struct setting *setting, const char *wanted) {
    return fail_usage(setting->error, "%s takes %s, not '%.200s'", setting->spelling, wanted,
                      setting->text);
}

static int store_integer(const struct setting *setting, bool (*parse)(const char *, uint64_t *),
                         const char *wanted) {
    uint64_t value;
    if (!parse(setting->text, &value))
        return refuse(setting, wanted);
    if (value == 0 && setting->option->positive)
        return refuse(setting, "a value above 0");
    value = value ?: setting->option->for_zero;
    bool wide = setting->option->size == sizeof(uint64_t);
    uint64_t most = wide ? INT64_MAX : INT32_MAX;
    if (value > most)
        return fail_usage(setting->error, "%s takes at most %" PRIu64 ", not '%.200s'",
                          setting->spelling, most, setting->text);
    if (wide)
        *(uint64_t *)setting->member = value;
    else
        *(uint32_t *)setting->member = (uint32_t)value;
    return 0;
}

static int store_percent(const struct setting *setting) {
    double *percent = setting->member;
    if (!parse_percent(setting->text, percent))
        return refuse(setting, "a percentage such as 5 or 2.5");
    if (setting->option->positive && *percent <= 0)
        return refuse(setting, "a percentage above 0");
    return 0;
}

static int store_pids(const struct setting *setting) {
    struct ebprof_options *profiler = setting->member;
    int *pids = calloc(most_pids(setting->text), sizeof *pids);
    if (!pids)
        return fail_memory(setting->error);
    free((void *)profiler->pids);
    profiler->pids = pids;
    if (!parse_pids(setting->text, pids, &profiler->pid_count))
        return refuse(setting, "process IDs such as 412 or 412,413 (for a name, use --comm)");
    return 0;
}

static int store_rate(const struct setting *setting) {
    struct ebprof_options *profiler = setting->member;
    uint64_t hz = 0;
    if (*setting->text && (!parse_count(setting->text, &hz) || !hz || hz > INT32_MAX))
        return refuse(setting, "samples a second, such as 99");
    profiler->sample = true;
    profiler->sample_hz = (uint32_t)hz;
    return 0;
}

static int store_returns(const struct setting *setting) {
    static const char *const ways[] = {
        [EBPROF_RETURNS_AUTO] = "auto",
        [EBPROF_RETURNS_SITES] = "sites",
        [EBPROF_RETURNS_TRAMPOLINE] = "trampoline",
    };
    for (size_t way = 0; way < COUNT_OF(ways); way++)
        if (strcmp(setting->text, ways[way]) == 0) {
            *(enum ebprof_returns *)setting->member = (enum ebprof_returns)way;
            return 0;
        }
    return refuse(setting, "auto, sites or trampoline");
}

static int store_named(const struct setting *setting,
                       int (*look_up)(const char *, struct ebprof_error *)) {
    struct ebprof_error cause;
    int value = look_up(setting->text, &cause);
    if (value < 0)
        return fail_usage(setting->error, "%s: %s", setting->spelling, cause.message);
    memcpy(setting->member, &value, sizeof value);
    return 0;
}

int strings_append(struct ebprof_strings *strings, const char *text, struct ebprof_error *error) {
    LIST(const char *) list = {(const char **)strings->items, strings->count};
    if (!list_push(&list, text))
        return fail_memory(error);
    *strings = (struct ebprof_strings){list.items, list.count};
    return 0;
}

int option_store(const struct option_spec *option, const char *spelling, const char *text,
                 struct request *request, struct ebprof_error *error) {
    void *member = (char *)request + option->offset;
    struct setting setting = {option, spelling, text, member, error};
    switch (option->kind) {
    case VALUE_NONE:
        *(bool *)member = true;
        return 0;
    case VALUE_TEXT:
        *(const char **)member = text;
        return 0;
    case VALUE_TEXTS:
        return strings_append(member, text, error);
    case VALUE_COUNT:
        return store_integer(&setting, parse_count, "a whole number such as 10");
    case VALUE_SIZE:
        return store_integer(&setting, parse_size, "a size such as 4096, 64K or 8M");
    case VALUE_DURATION:
        return store_integer(&setting, parse_duration,
                             "a duration such as 500ms, 1.5s or 2m (ns, us, ms, s, m or h)");
    case VALUE_PERCENT:
        return store_percent(&setting);
    case VALUE_PIDS:
        return store_pids(&setting);
    case VALUE_RATE:
        return store_rate(&setting);
    case VALUE_RETURNS:
        return store_returns(&setting);
    case VALUE_FORMAT:
        return store_named(&setting, ebprof_format_named);
    case VALUE_COLUMN:
        return store_named(&setting, ebprof_column_named);
    case VALUE_ENDPOINT:
        return parse_endpoint(text, member)
                   ? 0
                   : refuse(&setting, "[HOST:]PORT, such as 9464, 0.0.0.0:9464 or [::1]:9464");
    }
    return -EINVAL;
}
