// The types that DWARF describes. They and their names last until object_trim().
#ifndef EBPROF_BINARY_TYPES_H
#define EBPROF_BINARY_TYPES_H

#include "binary/object.h"

// A debugging information entry, as only this folder can read it.
struct debug_entry {
    void *opaque[4];
};

enum type_kind {
    TYPE_VOID,
    TYPE_INTEGER,
    TYPE_BOOL,
    TYPE_ENUM,
    TYPE_POINTER,
    TYPE_FLOAT,
    TYPE_COMPLEX,
    TYPE_STRUCT, // Or a class, a union, or a Rust enum that holds data.
    TYPE_ARRAY,
    TYPE_OTHER,
};

// No size or offset is larger, so that sums of them are safe.
#define TYPE_SIZE_LIMIT (UINT64_C(1) << 40)

// Without its typedefs and qualifiers.
struct type {
    enum type_kind kind;
    const char *name; // Empty if it has none.
    uint64_t size;
    uint64_t count; // Of an array's elements; 0 if that is unknown.
    bool is_signed;
    bool is_reference;
    bool is_declared_only;
    unsigned dimension; // How many of an array's indices have been given.
    struct object *object;
    struct debug_entry entry;
};

// What a pointer points to, an array's element, or a template's first argument.
struct type type_target(const struct type *type);

// Finds the definition of a struct that its unit only declares. False if there is none, or several
// that differ.
bool type_complete(struct type *type);

// Whether it is declared right inside a namespace of this name.
bool type_is_in_namespace(const struct type *type, const char *name);

struct member {
    const char *name; // Empty if it has none.
    struct type type;
    int64_t offset; // For a virtual base, of the word in the object's vtable that holds its offset.
    unsigned first_bit, bits; // Of a bit field.
    bool is_base, is_virtual;
    bool is_embedded; // Its own members count as the struct's.
};

// Visits a struct's members: for (struct member_walk walk = {*type}; member_next(&walk);)
struct member_walk {
    struct type of;
    struct member member;
    struct debug_entry at;
    size_t steps;
};
bool member_next(struct member_walk *walk);

// Visits the names of an enum's values, or a Rust enum's variants, in the same way.
struct value_walk {
    struct type of;
    const char *name;
    uint64_t value;  // Only the bits of its own width count.
    bool is_default; // This variant is meant by every value that no other has.
    struct type variant;
    struct debug_entry at;
    size_t steps;
};
bool value_next(struct value_walk *walk);

// Whether it is a Rust enum that holds data. Where its variants can be told apart, that is by
// `tag`; otherwise the tag's type is void.
bool type_has_variants(const struct type *type, struct member *tag);

// Whether a C++ class has a destructor, or a way of being copied, that rules out registers.
bool type_is_passed_by_reference(const struct type *type);

#endif
