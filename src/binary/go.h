// The function table that every Go program keeps for its runtime (pclntab), from Go 1.16 on.
#ifndef EBPROF_BINARY_GO_H
#define EBPROF_BINARY_GO_H

#include "binary/eh_frame.h"
#include "binary/lines.h"

// Named by the first release that wrote it.
enum go_layout { GO_NO_TABLE, GO_1_16, GO_1_18, GO_1_20 };

struct go_table {
    enum go_layout layout;
    size_t count;
    elf_address text; // What the functions' starts count from.
    elf_address header, names, units, files, values, functions;
    uint64_t steps; // Through value tables, since the pass began.
    // Copies that last, since their strings are handed out.
    const char *name_strings, *file_strings;
};

struct go_function {
    elf_address start, end;
    uint32_t name, stack_depths, files, lines, unit; // Offsets into the tables.
    uint8_t flags;
    // A list of further value tables, and then one of further data.
    elf_address lists;
    uint32_t table_count, data_count;
};

// Sets the object's Go facts, and finds its table.
void go_recognise(struct object *object);

// A pass over the functions, which are numbered by rising address. It ends early if they all share
// long tables, which would make it quadratic.
void go_begin_pass(struct object *object);
bool go_pass_may_go_on(struct object *object);
bool go_function_in_turn(struct object *object, size_t index, struct go_function *function);

bool go_function_at(struct object *object, elf_address address, struct go_function *function);

const char *go_function_name(struct object *object, const struct go_function *function);
struct source_line go_line_at(struct object *object, const struct go_function *function,
                              elf_address address);
bool go_each_rule(struct object *object, const struct go_function *function, rule_visitor *visit,
                  void *context);

// The runtime's description of the program, as it is once it has been loaded.
enum { GO_MODULE_WORDS = 48 };
bool go_read_module(struct object *object, uint64_t words[GO_MODULE_WORDS]);

// The calls that were inlined in a function. False if there are none.
struct go_inline_tree {
    uint32_t offset; // From the base of the functions' data.
    size_t count;
};
bool go_inline_tree_of(struct object *object, const struct go_function *function,
                       struct go_inline_tree *tree);

// In how many places the function of this raw name was inlined.
size_t go_inlined_copies(struct object *object, const char *name);

// Whether it is a function of the runtime that switches stacks in a known way, and its one rule.
bool go_switch_rule(struct object *object, const struct go_function *function,
                    struct frame_rule *rule);

// Appends to the object's symbols, which must be sorted, the functions that they lack.
bool go_add_symbols(struct object *object);

#endif
