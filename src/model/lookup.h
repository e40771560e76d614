// A table from a key of several parts to a number, for matching the items of two lists.
#ifndef EBPROF_MODEL_LOOKUP_H
#define EBPROF_MODEL_LOOKUP_H

#include "ebprof/common.h"

#define LOOKUP_NONE SIZE_MAX

// Starts as zeros. Build a key with the lookup_key_ functions; the next find or place uses it up.
struct lookup {
    struct lookup_entry *entries;
    char *key;
    size_t key_length, key_room;
    bool failed; // Memory ran out at some point.
};

void lookup_key_text(struct lookup *lookup, const char *text); // NULL counts as "".
void lookup_key_number(struct lookup *lookup, uint64_t number);
void lookup_key_bytes(struct lookup *lookup, const void *bytes, size_t length);

// The key's number, or LOOKUP_NONE.
size_t lookup_find(struct lookup *lookup);

// The key's number, which becomes `number` if the key is new. LOOKUP_NONE when out of memory.
size_t lookup_place(struct lookup *lookup, size_t number);

// Frees the table, and returns false if memory ran out while it was in use.
bool lookup_end(struct lookup *lookup);

#endif
