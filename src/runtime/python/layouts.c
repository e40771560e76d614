#include "runtime/python/layouts.h"

#include <stddef.h>
#include <string.h>

#include "base/list.h"

#define THREADS .thread_next = 8, .thread_interpreter = 16

#define UP_TO_3_10                                                                                \
    THREADS, .runtime_interpreters = 32, .runtime_gil = 352, .interpreter_threads = 8,            \
             .thread_id = 176, .thread_frame = 24, .frame_previous = 24, .frame_code = 32,        \
             .frame_globals = 48, .code_name = 112, .code_qualified_name = 112, .code_file = 104, \
             .code_first_line = 40, .code_lines = 120, .code_flags = 36, .ascii_text = 48,        \
             .wide_text = 72, .code_arguments = 16, .code_keyword_arguments = 24,                 \
             .code_constants = 56, .code_local_names = 72, .code_local_count = 28,                \
             .tuple_items = 24

#define FROM_3_11                                                                               \
    THREADS, .code_name = 120, .code_qualified_name = 128, .code_file = 112, .code_lines = 136, \
             .code_flags = 48, .frame_position = 56, .code_constants = 24, .code_local_names = 96

#define FROM_3_12                                                                           \
    FROM_3_11, .frame_previous = 8, .frame_globals = 24, .code_first_line = 68,             \
               .code_version = 92, .ascii_text = 40, .wide_text = 56, .code_arguments = 52, \
               .code_keyword_arguments = 60, .code_local_count = 72

static const struct python_layout layouts[PYTHON_NEWEST + 1] = {
    [9] = {UP_TO_3_10, .frame_position = 104, .frame_locals = 360},
    [10] = {UP_TO_3_10, .thread_cframe = 48, .cframe_previous = 8, .frame_position = 96,
            .frame_locals = 352},
    [11] = {FROM_3_11,
            .runtime_interpreters = 40,
            .runtime_gil = 360,
            .interpreter_threads = 16,
            .thread_id = 152,
            .thread_cframe = 56,
            .cframe_frame = 8,
            .cframe_previous = 16,
            .frame_previous = 48,
            .frame_code = 32,
            .frame_globals = 8,
            .frame_locals = 72,
            .frame_entry = 68,
            .code_first_line = 72,
            .code_instructions = 184,
            .code_arguments = 56,
            .code_keyword_arguments = 64,
            .code_local_count = 76,
            .tuple_items = 24,
            .ascii_text = 48,
            .wide_text = 72},
    [12] = {FROM_3_12, .runtime_interpreters = 40, .interpreter_threads = 72,
            .interpreter_gil = 384, .thread_id = 136, .thread_cframe = 56, .cframe_previous = 8,
            .frame_locals = 72, .frame_entry = 70, .code_instructions = 192, .code_monitoring = 160,
            .tuple_items = 24},
    [13] = {FROM_3_12, .code_monitoring = 168, .tuple_items = 24},
    [14] = {FROM_3_12, .code_monitoring = 168, .tuple_items = 32},
};

#define MEMBER(name) offsetof(struct python_layout, name)

// Where in its debug offsets each of 3.13 and 3.14 has a member of the layout.
static const struct {
    size_t member;
    uint16_t at[PYTHON_NEWEST - PYTHON_FIRST_WITH_OFFSETS + 1];
} published[] = {
    {MEMBER(runtime_interpreters), {40, 40}}, {MEMBER(interpreter_next), {64, 64}},
    {MEMBER(interpreter_threads), {72, 72}},  {MEMBER(interpreter_gil), {112, 120}},
    {MEMBER(thread_next), {168, 192}},        {MEMBER(thread_interpreter), {176, 200}},
    {MEMBER(thread_frame), {184, 208}},       {MEMBER(thread_id), {192, 216}},
    {MEMBER(frame_previous), {232, 256}},     {MEMBER(frame_code), {240, 264}},
    {MEMBER(frame_position), {248, 272}},     {MEMBER(frame_locals), {256, 280}},
    {MEMBER(frame_entry), {264, 288}},        {MEMBER(code_instructions), {344, 384}},
};

bool python_layout_of(unsigned minor, const struct debug_offsets *offsets,
                      struct python_layout *layout) {
    *layout = layouts[minor];
    for (size_t i = 0; minor >= PYTHON_FIRST_WITH_OFFSETS && i < COUNT_OF(published); i++) {
        size_t at = published[i].at[minor - PYTHON_FIRST_WITH_OFFSETS];
        uint64_t offset = offsets->words[(at - offsetof(struct debug_offsets, words)) / 8];
        if (offset > UINT16_MAX)
            return false;
        memcpy((char *)layout + published[i].member, &(uint16_t){(uint16_t)offset},
               sizeof(uint16_t));
    }
    return true;
}
