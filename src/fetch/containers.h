// Knows the strings, sequences and smart pointers of each language's library by their members.
#ifndef EBPROF_FETCH_CONTAINERS_H
#define EBPROF_FETCH_CONTAINERS_H

#include "binary/types.h"

enum container_kind {
    CONTAINER_NONE,
    CONTAINER_COUNTED, // A pointer and a length.
    CONTAINER_RANGE,   // A pointer to its first element, and one past its last.
    CONTAINER_POINTER, // A pointer alone.
    CONTAINER_LIBCXX_STRING,
};

struct container {
    enum container_kind kind;
    int64_t pointer, length; // Their offsets.
    struct type element;
    int64_t element_offset; // From where the pointer points.
    bool is_text;
};

struct container container_of(struct type type);

// Whether a struct has just one member that takes any room, as std::atomic and Rust's newtypes do.
bool wraps_one_member(struct type type, struct member *only);

#endif
