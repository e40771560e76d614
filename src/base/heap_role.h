// What an allocator function does, in one word that the planner makes and BPF reads.
// This file compiles for the BPF target too, so it includes nothing.
#ifndef EBPROF_BASE_HEAP_ROLE_H
#define EBPROF_BASE_HEAP_ROLE_H

enum heap_kind {
    HEAP_NONE,
    HEAP_ALLOCATE,
    HEAP_NEW,           // The same, but it fails by throwing.
    HEAP_ALLOCATE_INTO, // Stores the block through its pointer, and returns an error number.
    HEAP_REALLOCATE,
    HEAP_RESIZE, // In place; returns the size that the block then has.
    HEAP_FREE,
    HEAP_FREE_ALL, // Of some heap; which blocks those are is not known.
    HEAP_MAP,
    HEAP_UNMAP,
    HEAP_REMAP,
};

// The allocators that make up the heap come first. The others have only their own totals.
enum heap_allocator {
    HEAP_GLIBC,
    HEAP_MUSL,
    HEAP_JEMALLOC,
    HEAP_TCMALLOC,
    HEAP_MIMALLOC,
    HEAP_TBB,
    HEAP_RUST,
    HEAP_OTHER_MALLOC,
    HEAP_OWN_NEW, // Operators that call no malloc.
    HEAP_MMAP,
    HEAP_FIRST_POOL,
    HEAP_MAX_ALLOCATORS = HEAP_FIRST_POOL + 16,
};

// Arguments count from 1, and 0 is none.
enum { HEAP_LAST_ARGUMENT = 6, HEAP_FROM_SOURCE };
union heap_role {
    struct {
        unsigned kind : 4, allocator : 5;
        unsigned pointer : 3, size : 3, count : 3;
        unsigned size_is_int : 1;
        unsigned copies_string : 1; // `size` is the string, and `count` a limit on its length.
        // For HEAP_REALLOCATE:
        unsigned frees_if_failed : 1;
        unsigned indirect : 1; // `pointer` is where the address is kept, as in HEAP_ALLOCATE_INTO.
    };
    unsigned bits;
};

#endif
