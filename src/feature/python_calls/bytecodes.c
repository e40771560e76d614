#include "feature/python_calls/bytecodes.h"

#include "bpf/wire/python_calls.h"

#define LOOP .loop = "_PyEval_EvalFrameDefault"
#define HANDLERS LOOP, .position = 56

// A handler that may run on into another comes after that one.
// clang-format off
static const struct bytecode bytecodes[] = {
    [9] = {LOOP},
    [10] = {LOOP},
    [11] = {HANDLERS, .unused = {181, 254}, .watched = {
        {150, PYTHON_ENTERS},  // RESUME_QUICK
        {151, PYTHON_ENTERS},  // RESUME
        {83, PYTHON_RETURNS},  // RETURN_VALUE
        {86, PYTHON_YIELDS},   // YIELD_VALUE
    }},
    [12] = {HANDLERS, .unused = {177, 236}, .watched = {
        {151, PYTHON_ENTERS},  // RESUME
        {240, PYTHON_ENTERS},  // INSTRUMENTED_RESUME, and so on for each
        {83, PYTHON_RETURNS},  // RETURN_VALUE
        {242, PYTHON_RETURNS},
        {121, PYTHON_RETURNS_CONSTANT, .needs_position = true}, // RETURN_CONST
        {247, PYTHON_RETURNS_CONSTANT, .needs_position = true},
        {150, PYTHON_YIELDS},  // YIELD_VALUE
        {243, PYTHON_YIELDS},
    }},
    [13] = {HANDLERS, .unused = {119, 148}, .watched = {
        {149, PYTHON_ENTERS},  // RESUME
        {207, PYTHON_ENTERS},  // RESUME_CHECK
        {236, PYTHON_ENTERS},  // INSTRUMENTED_RESUME, and so on for each
        {36, PYTHON_RETURNS},  // RETURN_VALUE
        {239, PYTHON_RETURNS},
        {103, PYTHON_RETURNS_CONSTANT, .needs_position = true}, // RETURN_CONST
        {240, PYTHON_RETURNS_CONSTANT, .needs_position = true},
        {118, PYTHON_YIELDS},  // YIELD_VALUE
        {241, PYTHON_YIELDS},
        {70, PYTHON_RUNS_MACHINE_CODE, .needs_no_frame = true}, // ENTER_EXECUTOR
    }},
    [14] = {HANDLERS, .unused = {212, 233}, .watched = {
        {128, PYTHON_ENTERS},  // RESUME
        {196, PYTHON_ENTERS},  // RESUME_CHECK
        {245, PYTHON_ENTERS},  // INSTRUMENTED_RESUME, and so on for each
        {35, PYTHON_RETURNS},  // RETURN_VALUE
        {246, PYTHON_RETURNS},
        {120, PYTHON_YIELDS},  // YIELD_VALUE
        {247, PYTHON_YIELDS},
        {255, PYTHON_RUNS_MACHINE_CODE, .needs_no_frame = true}, // ENTER_EXECUTOR
    }},
};
// clang-format on

const struct bytecode *python_bytecode(unsigned minor) {
    return minor < COUNT_OF(bytecodes) && bytecodes[minor].loop ? &bytecodes[minor] : NULL;
}
