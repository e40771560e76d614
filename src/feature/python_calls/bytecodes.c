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
        {150, .action = PYTHON_ENTERS},  // RESUME_QUICK
        {151, .action = PYTHON_ENTERS},  // RESUME
        {83, .action = PYTHON_RETURNS},  // RETURN_VALUE
        {86, .action = PYTHON_YIELDS},   // YIELD_VALUE
    }},
    [12] = {HANDLERS, .unused = {177, 236}, .watched = {
        {151, .action = PYTHON_ENTERS},  // RESUME
        {240, .action = PYTHON_ENTERS},  // INSTRUMENTED_RESUME, and so on for each
        {83, .action = PYTHON_RETURNS},  // RETURN_VALUE
        {242, .action = PYTHON_RETURNS},
        {121, PYTHON_RETURNS_CONSTANT, .needs_position = true}, // RETURN_CONST
        {247, PYTHON_RETURNS_CONSTANT, .needs_position = true},
        {150, .action = PYTHON_YIELDS},  // YIELD_VALUE
        {243, .action = PYTHON_YIELDS},
    }},
    [13] = {HANDLERS, .unused = {119, 148}, .watched = {
        {149, .action = PYTHON_ENTERS},  // RESUME
        {207, .action = PYTHON_ENTERS},  // RESUME_CHECK
        {236, .action = PYTHON_ENTERS},  // INSTRUMENTED_RESUME, and so on for each
        {36, .action = PYTHON_RETURNS},  // RETURN_VALUE
        {239, .action = PYTHON_RETURNS},
        {103, PYTHON_RETURNS_CONSTANT, .needs_position = true}, // RETURN_CONST
        {240, PYTHON_RETURNS_CONSTANT, .needs_position = true},
        {118, .action = PYTHON_YIELDS},  // YIELD_VALUE
        {241, .action = PYTHON_YIELDS},
        {70, PYTHON_RUNS_MACHINE_CODE, .needs_no_frame = true}, // ENTER_EXECUTOR
    }},
    [14] = {HANDLERS, .unused = {212, 233}, .watched = {
        {128, .action = PYTHON_ENTERS},  // RESUME
        {196, .action = PYTHON_ENTERS},  // RESUME_CHECK
        {245, .action = PYTHON_ENTERS},  // INSTRUMENTED_RESUME, and so on for each
        {35, .action = PYTHON_RETURNS},  // RETURN_VALUE
        {246, .action = PYTHON_RETURNS},
        {120, .action = PYTHON_YIELDS},  // YIELD_VALUE
        {247, .action = PYTHON_YIELDS},
        {255, PYTHON_RUNS_MACHINE_CODE, .needs_no_frame = true}, // ENTER_EXECUTOR
    }},
};
// clang-format on

const struct bytecode *python_bytecode(unsigned minor) {
    return minor < COUNT_OF(bytecodes) && bytecodes[minor].loop ? &bytecodes[minor] : NULL;
}
