#include "session/settings_record.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/list.h"
#include "base/text.h"

static bool add_text(struct ebprof_profile *profile, const char *name, const char *value) {
    struct ebprof_setting *setting = value ? list_push_new(&profile->options) : NULL;
    return !value ||
           (setting && text_copy(&setting->name, name) && text_copy(&setting->value, value));
}

bool settings_record_number(struct ebprof_profile *profile, const char *name, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    return add_text(profile, name, value != 0 ? text : NULL);
}

bool settings_record(const struct ebprof_options *options, struct ebprof_profile *profile) {
    static const char *const returns[] = {NULL, "sites", "trampoline"};
    // A command's arguments may hold secrets, and reports get passed around.
    const struct {
        const char *name, *value;
    } texts[] = {{"command", options->command.count ? options->command.items[0] : NULL},
                 {"cgroup", options->cgroup},
                 {"comm", options->comm},
                 {"root", options->root},
                 {"returns", returns[options->returns]}};
    const struct {
        const char *name;
        struct ebprof_strings values;
    } lists[] = {{"functions", options->functions}, {"callees", options->callees},
                 {"exclude", options->excluded},    {"group", options->groups},
                 {"span", options->spans},          {"by", options->by},
                 {"value", options->values},        {"mark", options->marks},
                 {"allocator", options->allocators}};
    const struct {
        const char *name;
        bool on;
    } switches[] = {{"all", options->all},  {"follow", options->follow},
                    {"raw", options->raw},  {"tree", options->tree},
                    {"why", options->why},  {"sample", options->sample},
                    {"heap", options->heap}};
    bool whole = settings_record_number(profile, "hot", options->hot) &&

                 settings_record_number(profile, "warmup", (double)options->warmup) &&
                 settings_record_number(profile, "slow_ns", (double)options->slow_ns) &&
                 settings_record_number(profile, "heap_sample", (double)options->heap_sample_bytes);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        whole = whole && add_text(profile, texts[i].name, texts[i].value);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        list_each (value, &lists[i].values)
            whole = whole && add_text(profile, lists[i].name, *value);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        whole = whole && add_text(profile, switches[i].name, switches[i].on ? "true" : NULL);
    return whole;
}
