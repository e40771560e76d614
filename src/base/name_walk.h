// The pieces of a demangled name.
#ifndef EBPROF_BASE_NAME_WALK_H
#define EBPROF_BASE_NAME_WALK_H

#include <stdbool.h>
#include <stddef.h>

// Walks over a name from `at`, and tells brackets from the signs of an operator.
struct name_walk {
    const char *at;
    size_t length; // Of the piece at `at`: a word, an operator's name, "::", or one byte.
    int depth;     // A bracket has the depth of what is around it.
    bool opens, closes;
};
// False at the end, where `depth` is the number of brackets left open.
bool name_walk_next(struct name_walk *walk);
// Moves on to the next bracket that closes at the present depth, or to the end.
void name_walk_skip_group(struct name_walk *walk);

bool is_word_byte(char byte);

#endif
