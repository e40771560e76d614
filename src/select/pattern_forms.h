// A demangled name taken apart, so that the many ways to write it compare equal.
#ifndef EBPROF_SELECT_PATTERN_FORMS_H
#define EBPROF_SELECT_PATTERN_FORMS_H

#include <stdbool.h>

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

// The most that a pattern may leave out. Trying them all would take the square of a name's length.
enum { NAME_MAX_SCOPES = 32 };

// What is left of a form without its first scope or package; NULL when it has none.
const char *name_without_scope(const char *form);

#endif
