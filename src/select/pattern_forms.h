// A demangled name taken apart, so that the many ways to write it compare equal.
#ifndef EBPROF_SELECT_PATTERN_FORMS_H
#define EBPROF_SELECT_PATTERN_FORMS_H

#include <stdbool.h>
#include <stddef.h>

// None holds a space, a return type or an ABI tag. The examples are of
// "int ns::Box<ns::Item>::put(ns::Item const&) const".
struct name_forms {
    char *base;             // "ns::Box<ns::Item>::put"
    char *bare;             // "ns::Box::put"; also T::f for <T as Trait>::f, and T.f for (*T).f
    char *brief;            // "ns::Box<Item>::put"
    char *parameters;       // "(ns::Itemconst&)const"; "" when there are none
    char *brief_parameters; // "(Item&)"
    bool generated;         // A thunk or the like, which only mentions a function.
};

// False when out of memory.
bool name_forms_make(const char *name, struct name_forms *forms);
void name_forms_clear(struct name_forms *forms);

// Walks over a name, and knows which brackets are brackets and which belong to an operator.
struct name_walk {
    const char *start, *at;
    size_t length; // Of the piece at `at`: a word, an operator's name, "::", or one byte.
    int depth;     // A bracket has the depth of what is around it.
    bool opens, closes;
};
struct name_walk name_walk_start(const char *name);
// False at the end, where `depth` is the number of brackets left open.
bool name_walk_next(struct name_walk *walk);

// The most that a pattern may leave out. Trying them all would take the square of a name's length.
enum { NAME_MAX_SCOPES = 32 };

// What is left of a form without its first scope or package; NULL when it has none.
const char *name_without_scope(const char *form);

bool is_word_byte(char byte);

#endif
