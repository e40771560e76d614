// Other spellings of a Rust name. Each is no longer than the name, and false where there is none.
#ifndef EBPROF_SELECT_PATTERN_RUST_H
#define EBPROF_SELECT_PATTERN_RUST_H

#include "select/pattern_spelling.h"

// "<Type as Trait>::f" for "module::<impl Trait for Type>::f", and "<Type>::f" for
// "module::<impl Type>::f": the legacy mangling names an impl by the module that it is in.
bool spell_rust_impl(const char *name, struct spelling *spelt);

// "Type<u8>::f" for "<Type<u8>>::f" and "<Type<u8> as Trait>::f".
bool spell_rust_by_type(const char *name, struct spelling *spelt);

// "Trait::f" for "<Type as Trait>::f".
bool spell_rust_by_trait(const char *name, struct spelling *spelt);

#endif
