// Symbol names as people write them.
#ifndef EBPROF_BINARY_NAMES_H
#define EBPROF_BINARY_NAMES_H

#include "base/name_walk.h"

enum clone_kind {
    CLONE_NONE,
    CLONE_COPY, // .isra, .constprop, .lto_priv, .llvm: a whole function.
    CLONE_PART, // .part: the rest of a function, called from its start or from inlined copies.
    CLONE_COLD, // .cold: entered by a jump, and no function.
};

// `go` says that the name is from a Go program, where dots are part of names.
enum clone_kind name_clone_kind(const char *raw_name, bool go);

// Whether it is any of the three forms of a C++ destructor.
bool name_is_destructor(const char *raw_name);

// Demangled, without clone suffix or Rust hash. C++ keeps its parameters, as in "ns::f(int)", but
// not its return type or ABI tags. The caller frees it; NULL when out of memory.
char *name_display(const char *raw_name, bool go);

// The same without parameters, as in "ns::f".
char *name_plain(const char *raw_name, bool go);

// By the prefixes of C++ and Rust.
bool name_is_mangled(const char *name);

// Whether it is mangled in either of Rust's ways.
bool name_is_of_rust(const char *raw_name);

#endif
