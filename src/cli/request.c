#include "request.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "message.h"
#include "options.h"

enum { SPELLING_SIZE = 64 };

struct parser {
    struct ebprof_strings rest;
    struct request *request;
    struct ebprof_error *error;
};

static const char *peek(const struct parser *parser) {
    return parser->rest.count ? parser->rest.items[0] : NULL;
}

static const char *take(struct parser *parser) {
    parser->rest.count--;
    return *parser->rest.items++;
}

static const struct option_spec *option_named(const char *name, size_t length) {
    for (const struct option_spec *option = option_specs; option->name; option++)
        if (strncmp(option->name, name, length) == 0 && !option->name[length])
            return option;
    return NULL;
}

static const struct option_spec *option_lettered(char letter) {
    for (const struct option_spec *option = option_specs; option->name; option++)
        if (option->letter == letter)
            return option;
    return NULL;
}

// Finds the word that a mistyped one was meant to be, among those that are offered.
struct nearest {
    const char *typed;
    const char *best; // NULL while no word is close enough.
    size_t distance;
};

static void nearest_offer(struct nearest *nearest, const char *word) {
    size_t length = strnlen(nearest->typed, TEXT_LONGEST_COMPARED);
    size_t distance = text_distance(nearest->typed, word, TEXT_LONGEST_COMPARED);
    if (length >= 3 && strncmp(nearest->typed, word, length) == 0)
        distance = MIN(distance, 1);
    if (distance > (length + 1) / 3 || (nearest->best && distance >= nearest->distance))
        return;
    nearest->best = word;
    nearest->distance = distance;
}

// "ebprof", with the subcommand if there is one, for a "%s%s".
#define INVOCATION(action) \
    (action) == ACTION_PROFILE ? "ebprof" : "ebprof ", subcommands[action].name

static int refuse_option(const struct parser *parser, const char *argument) {
    enum action action = parser->request->action;
    char spelling[SPELLING_SIZE];
    snprintf(spelling, sizeof spelling, "%.*s", (int)strcspn(argument, "="), argument);
    struct nearest nearest = {.typed = spelling + strspn(spelling, "-")};
    for (const struct option_spec *option = option_specs; option->name; option++)
        if (option_applies(option, action))
            nearest_offer(&nearest, option->name);
    if (nearest.best)
        return fail_usage(parser->error, "unknown option '%s'; did you mean --%s?", spelling,
                          nearest.best);
    return fail_usage(parser->error, "unknown option '%s'; see '%s%s --help'", spelling,
                      INVOCATION(action));
}

// Tells a forgotten value ("-o --heap") from a wrong one ("-d -1").
static bool is_option(const char *argument) {
    return argument[0] == '-' && (argument[1] == '-' || isalpha((unsigned char)argument[1]));
}

// `value` is the one that was joined to the option, or NULL.
static int apply(struct parser *parser, const struct option_spec *option, const char *spelling,
                 const char *value) {
    enum action action = parser->request->action;
    if (!option_applies(option, action))
        return fail_usage(parser->error, "%s does not apply here; see '%s%s --help'", spelling,
                          INVOCATION(action));
    if (option->kind == VALUE_NONE) {
        if (value)
            return fail_usage(parser->error, "%s takes no value", spelling);
        return option_store(option, spelling, "", parser->request, parser->error);
    }
    if (!value)
        value = peek(parser) && !is_option(peek(parser)) ? take(parser) : option->implied;
    if (!value || (!*value && value != option->implied))
        return fail_usage(parser->error, "%s needs a value: %s %s", spelling, spelling,
                          option->value_name);
    return option_store(option, spelling, value, parser->request, parser->error);
}

static int parse_long(struct parser *parser, const char *argument) {
    const char *name = argument + 2;
    size_t length = strcspn(name, "=");
    const struct option_spec *option = option_named(name, length);
    if (!option)
        return refuse_option(parser, argument);
    return apply(parser, option, short_format("--%s", option->name).text,
                 name[length] ? name + length + 1 : NULL);
}

static int parse_letters(struct parser *parser, const char *argument) {
    // "-follow" would otherwise be "-f ollow".
    if (option_named(argument + 1, strlen(argument + 1)))
        return refuse_option(parser, argument);
    for (const char *letter = argument + 1; *letter; letter++) {
        const struct option_spec *option = option_lettered(*letter);
        if (!option)
            return refuse_option(parser, argument);
        char spelling[] = {'-', *letter, '\0'};
        if (option->kind != VALUE_NONE)
            return apply(parser, option, spelling, letter[1] ? letter + 1 : NULL);
        int result = apply(parser, option, spelling, NULL);
        if (result < 0)
            return result;
    }
    return 0;
}

// Profiling takes no operands, so guess what this one was meant to be.
static int refuse_operand(const char *word, struct ebprof_error *error) {
    uint64_t number;
    if (parse_count(word, &number))
        return fail_usage(error, "unexpected argument '%s'; for a process, write -p %s", word,
                          word);
    struct nearest nearest = {.typed = word};
    for (enum action action = ACTION_LIST; action < ACTION_COUNT; action++)
        nearest_offer(&nearest, subcommands[action].name);
    if (nearest.best && strcmp(nearest.best, word) == 0)
        return fail_usage(error, "the subcommand must come first: ebprof %s ...", word);
    if (nearest.best)
        return fail_usage(error, "unknown subcommand '%s'; did you mean '%s'?", word, nearest.best);
    return fail_usage(error,
                      "unexpected argument '%.200s'; a command to start goes after --, and "
                      "functions are joined by commas; see 'ebprof --help'",
                      word);
}

static int add_operand(struct parser *parser, const char *word) {
    if (parser->request->action == ACTION_PROFILE)
        return refuse_operand(word, parser->error);
    return strings_append(&parser->request->operands, word, parser->error);
}

static int parse_after_dashes(struct parser *parser) {
    if (parser->request->action == ACTION_PROFILE) {
        if (!peek(parser))
            return fail_usage(parser->error, "-- needs a command to start: -- COMMAND [ARG...]");
        parser->request->profiler.command = parser->rest;
        parser->rest.count = 0;
    }
    int result = 0;
    while (result == 0 && peek(parser))
        result = add_operand(parser, take(parser));
    return result;
}

static int parse_argument(struct parser *parser, const char *argument) {
    if (argument[0] != '-' || !argument[1])
        return add_operand(parser, argument);
    if (argument[1] != '-')
        return parse_letters(parser, argument);
    return argument[2] ? parse_long(parser, argument) : parse_after_dashes(parser);
}

static bool take_word(struct parser *parser, const char *word) {
    return peek(parser) && strcmp(peek(parser), word) == 0 && take(parser);
}

static enum action take_subcommand(struct parser *parser) {
    for (enum action action = ACTION_LIST; action < ACTION_COUNT; action++)
        if (take_word(parser, subcommands[action].name))
            return action;
    return ACTION_PROFILE;
}

static int check_operands(const struct request *request, struct ebprof_error *error) {
    const struct subcommand *subcommand = &subcommands[request->action];
    if (request->operands.count < subcommand->least_operands)
        return fail_usage(error, "a file is missing; usage: ebprof %s %s", subcommand->name,
                          subcommand->synopsis);
    if (request->operands.count > subcommand->most_operands)
        return fail_usage(error, "unexpected argument '%.200s'; usage: ebprof %s %s",
                          request->operands.items[subcommand->most_operands], subcommand->name,
                          subcommand->synopsis);
    return 0;
}

int request_parse(struct ebprof_strings arguments, struct request *request,
                  struct ebprof_error *error) {
    *request = (struct request){
        .profiler.size = sizeof request->profiler,
        .interval_ns = NS_PER_SECOND,
        .format = FORMAT_NOT_GIVEN,
        .fail_over_percent = -1,
    };
    struct parser parser = {arguments, request, error};
    request->help = take_word(&parser, "help");
    request->action = take_subcommand(&parser);
    while (peek(&parser)) {
        int result = parse_argument(&parser, take(&parser));
        if (result < 0)
            return result;
    }
    struct ebprof_options *profiler = &request->profiler;
    profiler->heap |= profiler->allocators.count || profiler->heap_log ||
                      profiler->heap_sample_bytes || request->heap_stacks;
    return request->help || request->version ? 0 : check_operands(request, error);
}

void request_free(struct request *request) {
    for (const struct option_spec *option = option_specs; option->name; option++)
        if (option->kind == VALUE_TEXTS) {
            struct ebprof_strings *strings = (void *)((char *)request + option->offset);
            free((void *)strings->items);
        }
    free((void *)request->operands.items);
    free((void *)request->profiler.pids);
}
