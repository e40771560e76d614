// Where a file's code lies, by address and by offset.
#ifndef EBPROF_BINARY_CODE_LAYOUT_H
#define EBPROF_BINARY_CODE_LAYOUT_H

#include "binary/object.h"

enum { MAX_CODE_RUNS = 16 };

// Code whose addresses and file offsets go up together; nearly every file has one run.
struct code_layout {
    struct code_run {
        elf_address start, end;
        uint64_t shift; // An address less its offset.
    } runs[MAX_CODE_RUNS];
    size_t count;
    uint64_t bytes;
};

struct code_layout lay_out_code(struct object *object);

#endif
