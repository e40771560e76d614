// Where a CPython process keeps its threads, frames and names. Shared by BPF and user space.
#ifndef EBPROF_BPF_WIRE_PYTHON_H
#define EBPROF_BPF_WIRE_PYTHON_H

#include "bpf/helpers/compiler.h"

// Offsets that are the same in every build that is understood.
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_LENGTH = 16, // Of a str, bytes or tuple.
    PYTHON_STR_HASH = 24,
    PYTHON_STR_STATE = 32,
    PYTHON_BYTES_DATA = 32,
    PYTHON_REFERENCE_TAGS = 3, // From 3.14, a frame's references have flags in these bits.
    PYTHON_OWNED_BY_C = 3,     // From 3.12, a frame with this owner or a higher is on the C stack.
};

// Offsets that differ between versions. One that a version lacks is 0.
struct python_layout {
    __u16 runtime_interpreters;
    __u16 runtime_gil; // Up to 3.11.

    __u16 interpreter_next, interpreter_threads;
    __u16 interpreter_gil; // A pointer; from 3.12.

    __u16 thread_next, thread_interpreter, thread_id;
    __u16 thread_frame;  // 3.11 and 3.12 keep it in the C frame.
    __u16 thread_cframe; // 3.10 to 3.12: a record on the stack of each call of the evaluation loop.
    __u16 cframe_frame, cframe_previous;

    __u16 frame_previous, frame_code, frame_globals, frame_locals;
    __u16 frame_position; // An int up to 3.10, and then the address of an instruction.
    __u16 frame_entry;    // A byte: `is_entry` in 3.11, and then `owner`.

    __u16 code_name, code_file, code_first_line, code_lines, code_flags;
    __u16 code_qualified_name; // Up to 3.10, the same as the name.
    __u16 code_instructions;   // From 3.11.
    __u16 code_version;        // From 3.12.
    __u16 code_monitoring;     // From 3.12: the version of its instrumentation.
    __u16 code_arguments, code_keyword_arguments, code_constants;
    __u16 code_local_names, code_local_count; // Up to 3.10, these leave out the cells.
    __u16 tuple_items;

    __u16 ascii_text, wide_text; // Of a str.
};

// Run addresses.
struct python_process {
    __u64 runtime;
    __u64 code_type, str_type, bytes_type;
    // For 3.9, which has nothing on the C stack to place its frames by: the code of the evaluation
    // loop, and of its cold part.
    struct {
        __u64 start, end;
    } loop[2];
    struct python_layout layout;
    __u32 minor; // 11 for 3.11.
};

// Describes characters that were copied from a str, where they are as wide as its widest.
struct python_text {
    __u16 bytes;
    __u8 width; // 1, 2 or 4; 0 if it could not be read.
    __u8 is_cut;
};

enum {
    PYTHON_MAX_ENTRIES = 768, // Of a stack: its frames, and the calls of the evaluation loop.
    PYTHON_FUNCTION_BYTES = 128,
    PYTHON_FILE_BYTES = 320,
    // A FRAME_PYTHON has a name's number over a line. With the number 0 it has no name, or else
    // PYTHON_GIL_LINE.
    PYTHON_LINE_BITS = 24,
    PYTHON_GIL_LINE = 1,
    PYTHON_NAME_BITS = 19,
    PYTHON_NAME_WORDS = 1 << PYTHON_NAME_BITS,
};

// The characters of both follow it.
struct python_name {
    struct python_text function, file;
};

// A name's number is the word at which it begins.
struct python_names {
    __u64 words[PYTHON_NAME_WORDS + 512]; // With room for the last, in whole pages.
};

#endif
