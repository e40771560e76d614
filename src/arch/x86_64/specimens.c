#include "arch/specimens.h"

const uint8_t specimens[SPECIMEN_COUNT][SPECIMEN_BYTES] = {
    [TRAP_EMULATED] = {0x53, 0x5b, 0xeb, 0x00, 0xc3}, // push %rbx; pop %rbx; jmp 1f; 1: ret
    [TRAP_RETURN] = {0xc3},                           // ret
    [TRAP_MOVE] = {0x48, 0x89, 0xf8, 0xc3},           // mov %rdi,%rax; ret
    [TRAP_ENDBR] = {0xf3, 0x0f, 0x1e, 0xfa, 0xc3},    // endbr64; ret
    [TRAP_NOP] = {0x0f, 0x1f, 0x00, 0xc3},            // nopl (%rax); ret
    [TRAP_OTHER] = {0x48, 0x85, 0xff, 0xc3},          // test %rdi,%rdi; ret
    [SPECIMEN_URETPROBE] = {0x53, 0x5b, 0xc3},        // push %rbx; pop %rbx; ret
    [TRAP_PYTHON] = {0xeb, 0x00, 0xc3},               // jmp 1f; 1: ret
    [TRAP_INSTANT] = {0x53, 0x5b, 0xc3},
    [TRAP_PERFORMED_RETURN] = {0xc3},
    [SPECIMEN_UNPROBED] = {0x53, 0x5b, 0xc3},
};

const unsigned SPECIMEN_EXIT_OFFSET = 2;

const char *trap_name(enum trap_kind kind) {
    static const char *const names[TRAP_KINDS] = {[TRAP_INSTANT] = "probe_for_whole_call",
                                                  [TRAP_PYTHON] = "probe_in_python",
                                                  [TRAP_EMULATED] = "emulated_probe",
                                                  [TRAP_RETURN] = "probe_on_ret",
                                                  [TRAP_MOVE] = "probe_on_mov",
                                                  [TRAP_ENDBR] = "probe_on_endbr64",
                                                  [TRAP_NOP] = "probe_on_long_nop",
                                                  [TRAP_OTHER] = "probe_on_other",
                                                  [TRAP_PERFORMED_RETURN] =
                                                      "probe_that_performs_ret"};
    return names[kind];
}
