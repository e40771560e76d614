// Reads the arguments and the results of Python functions, for --by and --value.
#ifndef EBPROF_BPF_FEATURE_PYTHON_VALUES_H
#define EBPROF_BPF_FEATURE_PYTHON_VALUES_H

#include "bpf/calls/fetch.h"
#include "bpf/feature/python/parameters.h"

enum {
    TYPE_NAME = 24,
    TYPE_FLAGS = 168,
    TYPE_IS_INT = 1 << 24,
    TYPE_HAS_LENGTH = 0x1f << 25, // A list, tuple, bytes, str or dict.
    TYPE_NAME_BYTES = 64,
    INT_DIGIT_BITS = 30,
    CELL_CONTENTS = 16,
    // Up to 3.10.
    OLD_FRAME_STACK = 64,
    OLD_CODE_CELL_NAMES = 88,
    OLD_CODE_CELL_ARGUMENTS = 96,
};

// The first five bytes of a type's name.
#define TEXT_BOOL 0x6c6f6f62ULL
#define TEXT_CELL 0x6c6c6563ULL
#define TEXT_NONE 0x54656e6f4eULL // NoneType
#define TEXT_TRUE 0x65757254ULL
#define TEXT_FALSE 0x65736c6146ULL

INLINE __u64 type_of(__u64 object) {
    return paged_word(object + PYTHON_OBJECT_TYPE);
}

INLINE __u64 start_of_type_name(__u64 type) {
    return paged_word(paged_word(type + TYPE_NAME)) & 0xffffffffffULL;
}

INLINE __u64 local_at(const struct python_process *python, __u64 frame, __u64 index) {
    return user_word(frame + python->layout.frame_locals + 8 * index) & ~PYTHON_REFERENCE_TAGS;
}

// ---- Finding the object

static long cell_step(__u32 index, struct parameter_search *search) {
    if (user_word(search->items + 8ULL * index) != search->wanted)
        return GO_ON;
    search->scratch->at = index;
    return STOP;
}

// Returns 0 if the function has no such parameter. One that a closure uses is in a cell by now,
// which up to 3.10 is after the other locals.
SHARED __u64 python_argument(const struct thread *thread, const struct python_process *python,
                             __u32 start, __u32 parameter) {
    struct python_scratch *scratch = settings.python ? own_python_scratch() : 0;
    if (!settings.fetch_args || !thread || !python || !scratch)
        return 0;
    const struct python_layout *layout = &python->layout;
    struct parameter_search search = search_of_names(thread, python, scratch);
    if (!find_parameter(&search, parameter_count(thread, layout), start, parameter))
        return 0;
    __u64 object = local_at(python, thread->python.frame, scratch->at);
    if (!object && python->minor < 11) {
        search.items = code_member(thread, OLD_CODE_CELL_ARGUMENTS);
        search.wanted = scratch->at;
        __u32 cells = user_word(code_member(thread, OLD_CODE_CELL_NAMES) + PYTHON_OBJECT_LENGTH);
        scratch->at = cells;
        repeat(cells % MAX_PARAMETERS, cell_step, &search);
        __u32 slot = (__u32)code_member(thread, layout->code_local_count) + scratch->at;
        object = scratch->at < cells ? local_at(python, thread->python.frame, slot) : 0;
    }
    return object && start_of_type_name(type_of(object)) == TEXT_CELL
               ? user_word(object + CELL_CONTENTS)
               : object;
}

// A result is the only item of its frame's stack, or else a constant that the instruction names.
SHARED __u64 python_result(const struct frame *call, const struct python_process *python,
                           __u32 action) {
    enum { EXTENDED_ARG_3_12 = 144, EXTENDED_ARG_3_13 = 71 };
    if (!settings.python || !call || !python)
        return 0;
    const struct python_layout *layout = &python->layout;
    __u64 frame = call->python.frame, code = call->python.code;
    if (action == PYTHON_LEAVES)
        return user_word(user_word(frame + OLD_FRAME_STACK));
    if (action == PYTHON_RETURNS)
        return local_at(python, frame, (__u32)user_word(code + layout->code_local_count));
    __u8 units[4];
    read_user(units, sizeof units, user_word(frame + layout->frame_position) - 2);
    __u64 constants = paged_word(code + layout->code_constants), index = units[3];
    // What comes before may be an instruction's cache, so it counts only where it could be needed.
    __u64 extended = index | units[1] << 8;
    if (units[0] == (python->minor == 12 ? EXTENDED_ARG_3_12 : EXTENDED_ARG_3_13) &&
        extended < paged_word(constants + PYTHON_OBJECT_LENGTH))
        index = extended;
    return paged_word(constants + layout->tuple_items + 8 * index);
}

// ---- Reading it

// Returns whether it fits in 64 bits.
INLINE bool read_int(const struct python_process *python, __u64 object, __u64 *number) {
    enum { SIGN_BITS = 3, NEGATIVE = 2 };
    __s64 size = (__s64)paged_word(object + PYTHON_OBJECT_LENGTH);
    bool is_negative = python->minor < 12 ? size < 0 : (size & 3) == NEGATIVE;
    __u64 count = python->minor >= 12 ? size >> SIGN_BITS : is_negative ? -size : size;
    __u32 digits[3] = {};
    __u64 bytes = count * sizeof *digits;
    barrier_var(bytes);
    if (bytes > sizeof digits ||
        bpf_copy_from_user(digits, bytes, (const void *)(object + PYTHON_OBJECT_LENGTH + 8)))
        return false;
    __u64 magnitude =
        digits[0] | (__u64)digits[1] << INT_DIGIT_BITS | (__u64)digits[2] << 2 * INT_DIGIT_BITS;
    *number = is_negative ? -magnitude : magnitude;
    return digits[2] >> (63 - 2 * INT_DIGIT_BITS) == 0;
}

// Leaves in the thread's `fetched` an int or a bool, or else a length. Returns whether it has one.
SHARED int python_number(struct thread *thread, const struct python_process *python, __u64 object) {
    if (!settings.python || !thread || !python || !object)
        return false;
    __u64 flags = paged_word(type_of(object) + TYPE_FLAGS);
    thread->fetched.number = paged_word(object + PYTHON_OBJECT_LENGTH);
    return flags & TYPE_IS_INT ? read_int(python, object, &thread->fetched.number)
                               : !!(flags & TYPE_HAS_LENGTH);
}

// As "<float>".
INLINE void write_type_name(__u8 *text, __u64 type) {
    text[0] = '<';
    __u64 end = bpf_probe_read_user_str(text + 1, TYPE_NAME_BYTES,
                                        (const void *)paged_word(type + TYPE_NAME));
    barrier_var(end);
    if (end > TYPE_NAME_BYTES)
        end = 1;
    text[end] = '>';
    text[end + 1] = 0;
}

// Leaves a key for category_of() in the thread, and returns its kind.
SHARED int python_key(struct thread *thread, const struct python_process *python, __u64 object,
                      int shapes) {
    struct python_scratch *scratch = settings.python ? own_python_scratch() : 0;
    if (!settings.strings || !thread || !python || !scratch || !object)
        return FETCH_UNAVAILABLE;
    __u8 *text = thread->fetched.shaper.input;
    __u64 type = type_of(object), name = type == python->str_type ? 0 : start_of_type_name(type);
    if (!name && python_read_utf8(&scratch->reader, python, object, false)) {
        bpf_probe_read_kernel(text, PYTHON_UTF8_SIZE, scratch->reader.text);
        keep_text(thread, shapes);
        return FETCH_TERMINATED;
    }
    bool is_int = (paged_word(type + TYPE_FLAGS) & TYPE_IS_INT) &&
                  read_int(python, object, &thread->fetched.number);
    if (is_int && name != TEXT_BOOL)
        return FETCH_NUMBER;
    if (is_int || name == TEXT_NONE)
        *(__u64 *)text = !is_int                  ? (__u32)TEXT_NONE
                         : thread->fetched.number ? TEXT_TRUE
                                                  : TEXT_FALSE;
    else
        write_type_name(text, type);
    keep_text(thread, false);
    return FETCH_TERMINATED;
}

#endif
