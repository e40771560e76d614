// Finds the line of an instruction in a code object's table.
#ifndef EBPROF_BPF_UNWIND_PYTHON_LINES_H
#define EBPROF_BPF_UNWIND_PYTHON_LINES_H

#include "bpf/helpers/compiler.h"

// Starts as zeros, but for `wanted` and the code's first line.
struct line_search {
    __u32 wanted, reached; // Offsets in the instructions, in bytes.
    __s32 line;
    __u32 number, shift; // Of a number that takes several bytes.
    bool in_number;
};

// Each of these takes the next part of a table, and returns whether the line has been found. An
// instruction that has no line gets the one before.

// Up to 3.10, pairs of a step in the code and a step in the lines. In 3.9 a pair says where a line
// begins, and in 3.10 where it ends.
INLINE bool line_take_pair(struct line_search *search, __u32 minor, __u8 bytes, __s8 lines) {
    enum { NO_LINE = -128 };
    search->reached += bytes;
    bool is_past = search->reached > search->wanted;
    if (minor == 9 ? !is_past : lines != NO_LINE)
        search->line += lines;
    return is_past;
}

// From 3.11, an entry is a byte with the high bit, and then others without.
INLINE bool line_take_byte(struct line_search *search, __u8 byte) {
    enum { STARTS = 0x80, CONTINUES = 0x40, DIGIT_BITS = 6 };
    enum { NEXT_LINES = 10, NO_COLUMNS = 13, LONG_FORM = 14 };
    if (byte & STARTS) {
        if (search->reached > search->wanted)
            return true;
        __u32 form = byte >> 3 & 15;
        search->reached += 2 * ((byte & 7) + 1);
        search->line += form >= NEXT_LINES && form < NO_COLUMNS ? (__s32)form - NEXT_LINES : 0;
        search->in_number = form == NO_COLUMNS || form == LONG_FORM;
        search->number = search->shift = 0;
    } else if (search->in_number) {
        search->number |= (byte & (CONTINUES - 1U)) << search->shift % 32;
        search->shift += DIGIT_BITS;
        search->in_number = byte & CONTINUES;
        __s32 lines = (__s32)(search->number >> 1);
        if (!search->in_number)
            search->line += search->number & 1 ? -lines : lines;
    }
    return false;
}

#endif
