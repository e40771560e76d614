#include "arch/specimens.h"

#define WORD(word) (word) & 0xff, (word) >> 8 & 0xff, (word) >> 16 & 0xff, (word) >> 24
#define ADR WORD(0x10000009U) // adr x9, .
#define MOV WORD(0xaa0003e9U) // mov x9, x0
#define NOP WORD(0xd503201fU)
#define RET WORD(0xd65f03c0U)

// Each has an instruction that really runs, which ends the check of its caller's indirect branch.
const uint8_t specimens[SPECIMEN_COUNT][SPECIMEN_BYTES] = {
    [TRAP_EMULATED] = {ADR, MOV, RET}, [TRAP_NOP] = {NOP, MOV, RET},
    [TRAP_OTHER] = {MOV, MOV, RET},    [SPECIMEN_URETPROBE] = {ADR, MOV, RET},
    [TRAP_INSTANT] = {ADR, MOV, RET},  [SPECIMEN_UNPROBED] = {ADR, MOV, RET},
    [TRAP_PYTHON] = {ADR, MOV, RET},
};

const unsigned SPECIMEN_EXIT_OFFSET = 8;

const char *trap_name(enum trap_kind kind) {
    static const char *const names[TRAP_KINDS] = {[TRAP_INSTANT] = "probe_for_whole_call",
                                                  [TRAP_PYTHON] = "probe_in_python",
                                                  [TRAP_EMULATED] = "emulated_probe",
                                                  [TRAP_NOP] = "probe_on_nop",
                                                  [TRAP_OTHER] = "probe_on_other"};
    return names[kind];
}
