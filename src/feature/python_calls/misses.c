#include "feature/python_calls/misses.h"

#include <stdio.h>
#include <string.h>

#include "base/counter.h"
#include "base/text.h"
#include "kernel/python_call_maps.h"
#include "session/journal.h"
#include "session/targets.h"

enum { MAX_NAMED = 5, LEAST_PART = 3 };

struct search {
    char wanted[TEXT_LONGEST_COMPARED + 1]; // Without its stars.
    struct nearest nearest;
    size_t seen;
};

static const char *last_part(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

// Misspellings come before a wrong class or module, and those before names that only hold it.
static unsigned distance_to(const char *wanted, const char *function, const char *in_module) {
    const char *part = last_part(wanted);
    unsigned limit = counter_min(1 + (unsigned)strlen(part) / 5, 4);
    unsigned whole = counter_min(text_distance(wanted, function, limit),
                                 text_distance(wanted, in_module, limit));
    unsigned last = text_distance(part, last_part(function), limit);
    if (whole != TEXT_FAR || last != TEXT_FAR)
        return counter_min(whole, limit + 1 + last);
    return strlen(part) >= LEAST_PART && strcasestr(function, part)
               ? 2 * (limit + 1) + (unsigned)strlen(function)
               : TEXT_FAR;
}

static bool offer_name(const void *key, const void *value, void *context) {
    (void)key;
    const struct python_seen *seen = value;
    struct search *search = context;
    char pattern[sizeof "py:" + sizeof seen->function], in_module[sizeof *seen + 1];
    snprintf(pattern, sizeof pattern, "py:%.*s", (int)sizeof seen->function - 1, seen->function);
    const char *function = pattern + strlen("py:");
    snprintf(in_module, sizeof in_module, "%.*s.%.*s", (int)sizeof seen->module - 1, seen->module,
             (int)sizeof seen->function - 1, function);
    nearest_offer(&search->nearest, pattern, distance_to(search->wanted, function, in_module));
    search->seen++;
    return true;
}

static void tell_miss(const struct session *session, const struct rule *rule, bool is_over) {
    struct search search = {0};
    size_t length = 0;
    for (const char *at = rule->glob; *at && length < TEXT_LONGEST_COMPARED; at++)
        if (*at != '*')
            search.wanted[length++] = *at;
    python_call_maps_each_seen(session->programs, offer_name, &search);
    char question[QUESTION_BYTES];
    nearest_write_question(&search.nearest, question, sizeof question);
    if (is_over)
        warn(session->journal, "%spy:%s was never called%s", rule->label, rule->glob,
             *question     ? question
             : search.seen ? "; -f 'py:*' shows the functions that are"
                           : ", nor was any other Python function");
    else if (*question)
        inform(session->journal, "%spy:%s has not been called yet%s", rule->label, rule->glob,
               question);
}

void misses_tell(const struct session *session, const struct rules *rules, bool is_over) {
    size_t missed = 0;
    list_each (rule, rules)
        if (rule->label && !rule->is_undone &&
            !python_call_maps_has_matched(session->programs, (uint32_t)(rule - rules->items)) &&
            ++missed <= MAX_NAMED)
            tell_miss(session, rule, is_over);
    if (is_over && missed > MAX_NAMED)
        warn(session->journal, "%zu more Python functions were never called", missed - MAX_NAMED);
    if (is_over && missed && !session->request->options.follow &&
        targets_have_had_other_children(session->targets))
        warn(session->journal,
             "the target started other processes, which are profiled only with --follow");
}

static void list_parameters(const struct python_announcement *function, char *list, size_t size) {
    size_t count = counter_min(function->parameter_count, PYTHON_LISTED_PARAMETERS);
    size_t used = (size_t)snprintf(list, size, "%s", count ? "" : "none");
    for (size_t i = 0; i < count; i++)
        used += (size_t)snprintf(list + used, size - used, "%s%.*s", i ? ", " : "",
                                 PYTHON_LISTED_NAME_BYTES - 1, function->parameters[i]);
    if (count < function->parameter_count)
        snprintf(list + used, size - used, ", ...");
}

unsigned misses_tell_sources(const struct session *session,
                             const struct python_announcement *function) {
    if (!function->is_named || !function->missing_sources)
        return 0;
    char list[PYTHON_LISTED_PARAMETERS * (PYTHON_LISTED_NAME_BYTES + 1) + sizeof ", ..."];
    list_parameters(function, list, sizeof list);
    unsigned told = 0;
    list_each (rule, &session->request->fetch_rules) {
        struct python_source source = python_source_of(rule);
        struct python_source missing = function->meaning.sources[rule->is_value];
        if (function->missing_sources >> rule->is_value & 1 && source.start == missing.start &&
            source.parameter == missing.parameter)
            told += warn(session->journal, "%s %s: py:%.200s has no such parameter; it has %s",
                         rule->option, rule->source.text, function->names[PYTHON_FUNCTION], list);
    }
    return told;
}
