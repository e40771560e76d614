#include "fetch/syntax.h"

#include <ctype.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum { MAX_ARGUMENT = 16, MAX_NESTING = 32, MAX_NUMBER = 1 << 30, MAX_SHOWN = 120 };

struct parser {
    const char *text, *at, *option;
    struct ebprof_error *error;
};

bool token_is(struct token token, const char *text) {
    return text && strncmp(token.start, text, (size_t)token.length) == 0 && !text[token.length];
}

static int fail_here(const struct parser *parser, const char *cause) {
    int column = (int)(parser->at - parser->text), shown = column < MAX_SHOWN ? column : MAX_SHOWN;
    return fail_usage(parser->error, "%s cannot read '%.*s': %s, at column %d: %.*s<here>%.*s",
                      parser->option, MAX_SHOWN, parser->text, cause, column + 1, shown,
                      parser->at - shown, MAX_SHOWN / 4, parser->at);
}

static void skip_spaces(struct parser *parser) {
    parser->at += strspn(parser->at, " ");
}

static bool take(struct parser *parser, const char *sign) {
    skip_spaces(parser);
    bool found = text_starts_with(parser->at, sign);
    parser->at += found ? strlen(sign) : 0;
    return found;
}

// The word that comes next, which may be empty.
static struct token peek_word(struct parser *parser) {
    skip_spaces(parser);
    const unsigned char *end = (const unsigned char *)parser->at;
    while (isalnum(*end) || *end == '_' || *end == '$' || *end >= 0x80)
        end++;
    return (struct token){parser->at, (int)((const char *)end - parser->at)};
}

static int take_number(struct parser *parser, int64_t *number) {
    struct token word = peek_word(parser);
    char *end = NULL;
    unsigned long long value =
        strtoull(word.start, &end, text_starts_with(word.start, "0x") ? 16 : 10);
    if (!word.length || end != word.start + word.length)
        return fail_here(parser, "a number is expected");
    if (value > MAX_NUMBER)
        return fail_here(parser, "the number is too large");
    *number = (int64_t)value;
    parser->at = end;
    return 0;
}

static int add_step(const struct parser *parser, struct path *path, struct path_step step) {
    if (path->start >= START_THREAD)
        path->start = START_NAME;
    if (path->step_count == MAX_PATH_STEPS)
        return fail_here(parser, "it has too many steps");
    path->steps[path->step_count++] = step;
    return 0;
}

static int parse_start(struct parser *parser, struct path *path) {
    struct token word = path->name = peek_word(parser);
    if (!word.length || isdigit((unsigned char)*word.start))
        return fail_here(parser, "a parameter's name, argN or ret is expected");
    path->start = token_is(word, "ret")       ? START_RESULT
                  : token_is(word, "thread")  ? START_THREAD
                  : token_is(word, "process") ? START_PROCESS
                  : token_is(word, "cgroup")  ? START_CGROUP
                                              : START_NAME;
    if (word.length > 3 && text_starts_with(word.start, "arg") &&
        (int)strspn(word.start + 3, "0123456789") == word.length - 3) {
        unsigned long number = strtoul(word.start + 3, NULL, 10);
        if (number < 1 || number > MAX_ARGUMENT)
            return fail_here(parser, "arguments count from arg1 to arg16");
        path->start = START_ARGUMENT;
        path->argument = (unsigned)number - 1;
    }
    parser->at += word.length;
    return 0;
}

static int parse_selections(struct parser *parser, struct path *path) {
    for (int status = 0;;) {
        struct path_step step = {.operation = PATH_ELEMENT};
        if (take(parser, "->") || take(parser, ".")) {
            step = (struct path_step){PATH_MEMBER, peek_word(parser), 0};
            if (!step.name.length)
                return fail_here(parser, "a member's name is expected");
            parser->at += step.name.length;
        } else if (!take(parser, "[")) {
            return 0;
        } else if ((status = take_number(parser, &step.number))) {
            return status;
        } else if (!take(parser, "]")) {
            return fail_here(parser, "']' is expected");
        }
        if ((status = add_step(parser, path, step)))
            return status;
    }
}

static int parse_sum(struct parser *parser, struct path *path, int depth);

// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds the depth.
static int parse_term(struct parser *parser, struct path *path, int depth) {
    if (depth > MAX_NESTING)
        return fail_here(parser, "it is nested too deeply");
    if (take(parser, "*"))
        return parse_term(parser, path, depth + 1)
                   ?: add_step(parser, path, (struct path_step){.operation = PATH_LOAD});
    if (!take(parser, "("))
        return parse_start(parser, path) ?: parse_selections(parser, path);
    return parse_sum(parser, path, depth + 1)
               ?: take(parser, ")") ? parse_selections(parser, path)
                                    : fail_here(parser, "')' is expected");
}

// NOLINTNEXTLINE(misc-no-recursion)
static int parse_sum(struct parser *parser, struct path *path, int depth) {
    int status = parse_term(parser, path, depth);
    while (status == 0) {
        int sign = take(parser, "+") ? 1 : take(parser, "-") ? -1 : 0;
        int64_t bytes = 0;
        if (!sign)
            break;
        status =
            take_number(parser, &bytes)
                ?: add_step(parser, path, (struct path_step){PATH_ADD, .number = sign * bytes});
    }
    return status;
}

// After the colon. A shape is left for the caller to take.
static int parse_suffix(struct parser *parser, struct path *path, bool wants_number) {
    static const struct {
        const char *name;
        enum suffix suffix;
        unsigned bytes;
    } suffixes[] = {
        {"i8", SUFFIX_SIGNED, 1},  {"u8", SUFFIX_UNSIGNED, 1},  {"i16", SUFFIX_SIGNED, 2},
        {"i32", SUFFIX_SIGNED, 4}, {"u16", SUFFIX_UNSIGNED, 2}, {"u32", SUFFIX_UNSIGNED, 4},
        {"i64", SUFFIX_SIGNED, 8}, {"u64", SUFFIX_UNSIGNED, 8}, {"hex", SUFFIX_HEX, 8},
        {"str", SUFFIX_TEXT, 8},   {"shape", SUFFIX_TEXT, 8},   {"auto", SUFFIX_AUTO, 8}};
    struct token word = peek_word(parser);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (!token_is(word, suffixes[i].name))
            continue;
        if (wants_number && suffixes[i].suffix == SUFFIX_TEXT)
            return fail_here(parser, "a number is needed; use --by for strings");
        path->suffix = suffixes[i].suffix;
        path->bytes = suffixes[i].bytes;
        parser->at += word.length;
        if (path->start >= START_THREAD)
            path->start = START_NAME;
        return 0;
    }
    return fail_here(parser,
                     "that is no type; use :i8 to :i64, :u8 to :u64, :hex, :str, :shape or :auto");
}

static int parse_length(struct parser *parser, struct fetch_source *source) {
    struct path *length = &source->length;
    source->has_length = true;
    skip_spaces(parser);
    const struct parser before = *parser;
    int status = parse_sum(parser, length, 0)
                     ?: take(parser, ":") ? parse_suffix(parser, length, true)
                                          : 0;
    if (status == 0 && length->start >= START_THREAD)
        length->start = START_NAME;
    if (status == 0 && (length->start == START_RESULT) != source_reads_result(source))
        return fail_here(&before, "a string and its length are read together, so both or neither "
                                  "must come from ret");
    return status ?: take(parser, ")") ? 0 : fail_here(parser, "')' is expected");
}

static int parse_type(struct parser *parser, struct fetch_source *source, bool wants_number) {
    source->shapes = token_is(peek_word(parser), "shape");
    int status = parse_suffix(parser, &source->path, wants_number);
    if (status < 0 || source->path.suffix != SUFFIX_TEXT)
        return status;
    if (take(parser, "("))
        status = parse_length(parser, source);
    source->shapes = source->shapes || (status == 0 && take(parser, ":shape"));
    return status;
}

int source_parse(const char *text, const char *option, bool wants_number,
                 struct fetch_source *source, struct ebprof_error *error) {
    struct parser parser = {text, text, option, error};
    *source = (struct fetch_source){.text = text};
    int status = parse_sum(&parser, &source->path, 0);
    if (status == 0 && take(&parser, ":"))
        status = parse_type(&parser, source, wants_number);
    if (status < 0)
        return status;
    skip_spaces(&parser);
    if (*parser.at)
        return fail_here(&parser, source->path.suffix
                                      ? "that is no type, and nothing may follow one"
                                      : "'->', '.', '[', '+' or ':' is expected");
    if (wants_number && source->path.start >= START_THREAD)
        return fail_usage(error, "%s cannot read '%s'; use ret or argN, or a parameter's name",
                          option, text);
    return 0;
}

bool path_needs_types(const struct path *path) {
    bool needs = path->start == START_NAME || path->suffix == SUFFIX_AUTO;
    for (size_t i = 0; i < path->step_count; i++)
        needs |= path->steps[i].operation <= PATH_ELEMENT;
    return needs;
}

void source_configure(const struct fetch_source *source, bool wants_number,
                      struct settings *settings) {
    const struct path *path = &source->path;
    settings->fetch_args = true;
    settings->strings |= path->suffix == SUFFIX_TEXT ||
                         (!wants_number && path->suffix <= SUFFIX_AUTO && path_needs_types(path));
    settings->shapes |= source->shapes;
}
