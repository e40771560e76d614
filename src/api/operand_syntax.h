#ifndef EBPROF_API_OPERAND_SYNTAX_H
#define EBPROF_API_OPERAND_SYNTAX_H

#include "bpf/wire/core.h"
#include "ebprof/common.h"

// Parses "ret", "arg2:str", "thread" and the like, for --by or --value.
int operand_parse(const char *text, bool is_value, struct operand *operand,
                  struct ebprof_error *error);

#endif
