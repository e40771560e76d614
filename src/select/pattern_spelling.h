// Names as source code spells them, against what a demangler or a linker writes.
#ifndef EBPROF_SELECT_PATTERN_SPELLING_H
#define EBPROF_SELECT_PATTERN_SPELLING_H

#include "runtime/runtime.h"

enum { MAX_SPELLINGS = 16 };

struct spellings {
    struct spelling items[MAX_SPELLINGS];
    size_t count;
};

// The name itself, and then each other way to write it. False when out of memory; it is to be
// cleared either way.
bool spellings_make(const char *display_name, struct spellings *spellings);
void spellings_clear(struct spellings *spellings);

// A glob reaches a trait's impls only by naming the trait, or "core::*" would take each Drop and
// Debug of the program's own.
bool spelling_suits_glob(const struct spelling *spelling, const char *glob);

// A pattern with the types that size_t, uint8_t and the like stand for, and without the "r#" of
// Rust's raw identifiers. The caller frees it; NULL without memory.
char *spell_pattern(const char *pattern);

#endif
