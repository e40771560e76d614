#ifndef EBPROF_SESSION_FETCH_SYNTAX_H
#define EBPROF_SESSION_FETCH_SYNTAX_H

#include "bpf/wire/core.h"
#include "ebprof/common.h"

// Parses "ret", "arg2:str", "thread" and the like, for --by or --value.
int fetch_arg_parse(const char *text, bool is_value, struct fetch_arg *fetch_arg,
                    struct ebprof_error *error);

#endif
