// The layouts of CPython's structures, for 64-bit builds that have the GIL.
#ifndef EBPROF_RUNTIME_PYTHON_LAYOUTS_H
#define EBPROF_RUNTIME_PYTHON_LAYOUTS_H

#include <stdint.h>

#include "bpf/wire/python.h"

enum { PYTHON_OLDEST = 9, PYTHON_NEWEST = 14, PYTHON_FIRST_WITH_OFFSETS = 13 };

// From 3.13, `_PyRuntime` begins with a table of offsets for debuggers.
struct debug_offsets {
    char cookie[8];
    uint64_t version, free_threaded;
    uint64_t words[96];
};

// For a minor version from PYTHON_OLDEST to PYTHON_NEWEST. `offsets` is used from 3.13. False if
// that has an offset which cannot be one.
bool python_layout_of(unsigned minor, const struct debug_offsets *offsets,
                      struct python_layout *layout);

#endif
