// Follows members, elements and pointers from a variable, and emits the steps that do so.
#ifndef EBPROF_FETCH_VALUE_H
#define EBPROF_FETCH_VALUE_H

#include "fetch/containers.h"
#include "fetch/emit.h"

// A variable, or something that it leads to.
struct value {
    struct type type;
    struct token name; // For messages.
    // Once a pointer has been followed this is NULL, and the program's number is an address.
    const struct location *location;
    int64_t offset; // Into the location, or from the address.
    unsigned first_bit, bits;
};

// A value whose location is known. A result in memory is found by what a register held at the
// entry.
struct value value_at(struct emitter *emitter, struct token name, struct type type,
                      const struct location *location, bool is_result);

int value_select_member(struct emitter *emitter, struct value *value, struct token name);
int value_select_element(struct emitter *emitter, struct value *value, int64_t index);
int value_follow_pointer(struct emitter *emitter, struct value *value);
void value_enter(struct value *value, const struct member *member);

// These make the program's number the value of a scalar, or the address of anything.
int value_load(struct emitter *emitter, const struct value *value, bool is_signed);
int value_take_address(struct emitter *emitter, const struct value *value);

// Loads a container's pointer, and sets its length or its end aside in `slot`.
int value_open(struct emitter *emitter, const struct value *value,
               const struct container *container, enum fetch_slot slot);

// Adds a name to a list for a message, which is cut where it would grow too long.
enum { NAMES_SIZE = 600 };
void names_append(char names[NAMES_SIZE], const char *name);

#endif
