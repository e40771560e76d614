// What the readers of DWARF's types and variables share.
#ifndef EBPROF_BINARY_ENTRIES_H
#define EBPROF_BINARY_ENTRIES_H

#include <dwarf.h>
#include <string.h>

#include "binary/source.h"
#include "binary/variables.h"

// A chain of references is cut after so many, and a list of children after so many.
enum { CHAIN_LIMIT = 32, CHILD_LIMIT = 1 << 16 };

_Static_assert(sizeof(struct debug_entry) == sizeof(Dwarf_Die), "one holds the other");

static inline Dwarf_Die die_of(struct debug_entry entry) {
    Dwarf_Die die;
    memcpy(&die, &entry, sizeof die);
    return die;
}

static inline struct debug_entry entry_of(Dwarf_Die die) {
    struct debug_entry entry;
    memcpy(&entry, &die, sizeof entry);
    return entry;
}

// Moves to the first child if `*steps` is 0, and otherwise to the next.
static inline bool die_next_child(Dwarf_Die *parent, Dwarf_Die *child, size_t *steps) {
    size_t done = (*steps)++;
    return done < CHILD_LIMIT &&
           (done ? dwarf_siblingof(child, child) : dwarf_child(parent, child)) == 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is a variable's name.
#define each_child(child, parent) \
    for (size_t child##_steps = 0; die_next_child(parent, &child, &child##_steps);)
// NOLINTEND(bugprone-macro-parentheses)

// These also look in what a DIE is a copy or the definition of.
static inline bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

static inline const char *die_name(Dwarf_Die *die) {
    return dwarf_diename(die) ?: "";
}

static inline bool die_flag(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    bool flag = false;
    return dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) == 0 && flag;
}

// A negative one is in two's complement, at the width of its form or wider.
static inline bool die_constant(Dwarf_Die *die, unsigned name, uint64_t *value) {
    Dwarf_Attribute attribute;
    return dwarf_attr_integrate(die, name, &attribute) &&
           dwarf_formudata(&attribute, (Dwarf_Word *)value) == 0;
}

static inline uint64_t die_number(Dwarf_Die *die, unsigned name) {
    uint64_t value = 0;
    return die_constant(die, name, &value) ? value : 0;
}

enum language language_of(Dwarf_Die *unit);

// The type that a DIE is, and the type that it has.
struct type type_at(struct object *object, Dwarf_Die die);
struct type type_of(struct object *object, Dwarf_Die *owner);

// Where a variable or parameter of a function is before the instruction at `address` runs.
struct location location_of(struct object *object, Dwarf_Die *function, Dwarf_Die *variable,
                            elf_address address, bool is_entry);

#endif
