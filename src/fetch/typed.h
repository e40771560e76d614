// Compiles the paths that DWARF gives types to.
#ifndef EBPROF_FETCH_TYPED_H
#define EBPROF_FETCH_TYPED_H

#include "fetch/emit.h"

// Follows a path as far as it has types, and says how many of its steps that took. If that was all,
// it also sets the program's kind and the format, though not by a numeric suffix. With `has_length`
// a string's own length is not used.
int emit_typed_path(struct emitter *emitter, const struct path *path, bool has_length,
                    size_t *steps_taken);

// For a bare argN or ret with :str, where that word belongs to a string that has a length. Returns
// 1 if it did that, 0 if the word is something else, and -ESRCH if that is not known.
int emit_string_at_word(struct emitter *emitter, const struct path *path);

#endif
