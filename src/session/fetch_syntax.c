#include "session/fetch_syntax.h"

#include <ctype.h>
#include <string.h>

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

enum { MAX_ARGUMENT = 16 };

static int parse_type(const char *suffix, const char *option, struct fetch_arg *fetch_arg,
                      struct ebprof_error *error) {
    static const char *const names[] = {
        [FETCH_I64] = ":i64", [FETCH_U64] = ":u64", [FETCH_I32] = ":i32",
        [FETCH_U32] = ":u32", [FETCH_HEX] = ":hex", [FETCH_STRING] = ":str"};
    for (size_t type = 0; type < COUNT_OF(names); type++) {
        if (strcmp(*suffix ? suffix : ":i64", names[type]) == 0) {
            fetch_arg->type = (__u8)type;
            return 0;
        }
    }
    return fail_usage(error, "%s: '%s' is no type; use :i32, :u32, :i64, :u64, :hex or :str",
                      option, suffix);
}

int fetch_arg_parse(const char *text, bool is_value, struct fetch_arg *fetch_arg,
                    struct ebprof_error *error) {
    const char *option = is_value ? "--value" : "--by";
    *fetch_arg = (struct fetch_arg){0};
    if (!is_value && (strcmp(text, "thread") == 0 || strcmp(text, "process") == 0)) {
        fetch_arg->source = text[0] == 't' ? FETCH_THREAD : FETCH_PROCESS;
        return 0;
    }
    char *suffix = NULL;
    if (text_starts_with(text, "ret")) {
        fetch_arg->source = FETCH_RESULT;
        suffix = (char *)text + 3;
    } else if (text_starts_with(text, "arg") && isdigit((unsigned char)text[3])) {
        unsigned long number = strtoul(text + 3, &suffix, 10);
        if (number < 1 || number > MAX_ARGUMENT)
            return fail_usage(error, "%s %s cannot be read: arguments count from arg1 to arg%d",
                              option, text, MAX_ARGUMENT);
        fetch_arg->source = FETCH_ARGUMENT;
        fetch_arg->index = (__u8)(number - 1);
    }
    if (!suffix || (*suffix && *suffix != ':'))
        return fail_usage(error, "%s cannot read '%s'; use %s", option, text,
                          is_value ? "ret or argN" : "ret, argN, thread or process");
    int status = parse_type(suffix, option, fetch_arg, error);
    if (status == 0 && is_value && fetch_arg->type == FETCH_STRING)
        return fail_usage(
            error, "--value adds up numbers, and %s is a string; use --by for strings", text);
    return status;
}
