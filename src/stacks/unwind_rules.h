// An object's frame rules in the form that the BPF unwinder reads.
#ifndef EBPROF_STACKS_UNWIND_RULES_H
#define EBPROF_STACKS_UNWIND_RULES_H

#include "binary/object.h"
#include "bpf/wire/unwind.h"

typedef bool unwind_rule_fn(elf_address start, union unwind_rule rule, void *context);

// By rising address. Stops early, and returns false, when `visit` does.
bool unwind_rules_each(struct object *object, unwind_rule_fn *visit, void *context);

#endif
