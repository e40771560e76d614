#include "stacks/python_frames.h"

#include "base/text.h"
#include "bpf/wire/unwind.h"
#include "runtime/python/python.h"

bool python_frame_is_gil(uint64_t word) {
    return word == ((uint64_t)FRAME_PYTHON << FRAME_ADDRESS_BITS | PYTHON_GIL_LINE);
}

bool python_frame_name(const struct python_names *names, uint64_t word,
                       struct ebprof_stack *stack) {
    struct ebprof_frame *frame = list_push_new(&stack->frames);
    uint64_t number = (word >> PYTHON_LINE_BITS) % PYTHON_NAME_WORDS;
    if (!frame)
        return false;
    if (!number || !names)
        return text_copy(&frame->function,
                         python_frame_is_gil(word) ? PYTHON_GIL_WAIT : "[Python function]");
    const struct python_name *name = (const void *)&names->words[number];
    const char *characters = (const char *)(name + 1);
    // Stacks are told apart by their frames' addresses.
    frame->address = frame->line = word % (1U << PYTHON_LINE_BITS);
    frame->function = python_text_decode(name->function, characters, PYTHON_FUNCTION_BYTES, false);
    characters += counter_min(name->function.bytes, PYTHON_FUNCTION_BYTES);
    frame->file = python_text_decode(name->file, characters, PYTHON_FILE_BYTES, true);
    return frame->function && frame->file && text_copy(&frame->object, frame->file);
}
