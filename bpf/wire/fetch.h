// The small programs that read a source: an argument, a result, or what they lead to.
#ifndef EBPROF_BPF_WIRE_FETCH_H
#define EBPROF_BPF_WIRE_FETCH_H

#include "bpf/helpers/compiler.h"

enum {
    MAX_FETCHES = 1 << 12, // Distinct programs, and distinct sets of them.
    FETCH_STEPS = 20,
    FETCH_TEXT_BYTES = 256,
    FETCH_TEXT_SIZE = FETCH_TEXT_BYTES + 8, // With a terminator, in whole words.
    FETCH_SHAPED_BYTES = 1024,              // How much is read for a shape, which is shorter.
    MAX_SPANS = 16,
};

// Each works on one number, which starts as 0.
enum fetch_operation {
    FETCH_ADD,          // The operand, shifted up by `size` bits.
    FETCH_ADD_REGISTER, // The operand is a word of the saved registers, and `size` its scale.
    FETCH_ADD_KEPT,     // What the program's `kept_word` held at the entry.
    FETCH_ADD_SP,       // As it was at the function's start.
    FETCH_ADD_START,    // The address of the function's start, and the operand.
    FETCH_BITS,         // Takes `size` bits, from the operand's bit up.
    FETCH_SIGNED_BITS,
    FETCH_AT_MOST,     // Unsigned.
    FETCH_SET_ASIDE,   // Moves it to the slot, and starts again.
    FETCH_CHECK_INDEX, // The operand must be less than the slot.
    FETCH_CHECK_END,   // So must its sum with the number.
    FETCH_FOLLOW,      // Adds the operand to a pointer that must not be null. The rest load there:
    FETCH_LOAD,        // `size` bytes, which replace the number;
    FETCH_LOAD_ASIDE,  // or go in the slot;
    FETCH_ADD_LOADED,  // or are added to the number, while the pointer is the slot.
};

enum fetch_slot { SLOT_LENGTH, SLOT_BOUND, FETCH_SLOTS };

struct fetch_step {
    __s32 operand;
    __u8 operation;
    __u8 slot;
    __u16 size;
};

INLINE __u64 fetch_take_bits(const struct fetch_step *step, __u64 value) {
    __u64 spare = 64ULL - step->size;
    value <<= (spare - step->operand) & 63;
    return step->operation == FETCH_BITS ? value >> (spare & 63)
                                         : (__u64)((__s64)value >> (spare & 63));
}

// What the number stands for.
enum fetch_kind {
    FETCH_NUMBER,
    FETCH_UNAVAILABLE, // This copy of the function does not have it.
    FETCH_THREAD,
    FETCH_PROCESS,
    FETCH_CGROUP,
    FETCH_TERMINATED,    // From here on, the address of a string.
    FETCH_ARRAY,         // It may fill its limit, and have no NUL.
    FETCH_COUNTED,       // It has a length, and also ends at a NUL.
    FETCH_SLICE,         // The same, but an empty one may be null.
    FETCH_LIBCXX_STRING, // The address of libc++'s std::string, which holds a short text itself.
};

struct fetch {
    __u8 kind;
    __u8 at_exit;
    __u8 shapes;
    __u8 step_count;
    __u16 text_limit;
    __u16 kept_word; // Of the saved registers, for a result that is in memory; or 0.
    struct fetch_step steps[FETCH_STEPS];
};

enum fetch_use {
    FETCH_FOR_BY,
    FETCH_FOR_VALUE,
    FETCH_FOR_LABEL, // These four are an allocator's.
    FETCH_FOR_SIZE,
    FETCH_FOR_COUNT,
    FETCH_FOR_POINTER,
    FETCH_FOR_SPANS, // Each span that begins here has a `by` and a `value`.
    FETCH_USES = FETCH_FOR_SPANS + 2 * MAX_SPANS,
};

// The programs of one function. Each has a set of its own, since clones differ in where things are.
// Program 0 and set 0 stand for none.
struct fetch_set {
    __u16 programs[FETCH_USES];
};

#endif
