// What /proc and ptrace say differently on each processor. Each has a header of constants here, and
// C files with these functions.
#ifndef EBPROF_TARGET_ARCH_ARCH_H
#define EBPROF_TARGET_ARCH_ARCH_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __aarch64__
#include "target/arch/arm64.h"
#else
#include "target/arch/x86_64.h"
#endif

enum { BREAKPOINT_SIZE = sizeof BREAKPOINT_CODE - 1 };

// Whether a byte is part of one, in a copy of code that is aligned and sized as instructions are.
static inline bool is_breakpoint(const uint8_t *code, size_t at) {
    return memcmp(code + at - at % BREAKPOINT_SIZE, BREAKPOINT_CODE, BREAKPOINT_SIZE) == 0;
}

// Whether this machine checks that an indirect branch leads to a landing pad, in such a way that a
// probe can disturb it: see analysis/bare_returns.h.
enum branch_checks { BRANCH_CHECKS_NONE, BRANCH_CHECKS_BY_FILE, BRANCH_CHECKS_IN_EVERY_PROCESS };
enum branch_checks arch_branch_checks(void);

// These are for a thread in a ptrace stop. The position is 0 if it cannot be read.
uint64_t arch_position(int tid);
bool arch_set_position(int tid, uint64_t position);

// The number of the one that it is in; negative for none.
long arch_system_call(int tid);

// As tracee_undo_interruption().
void arch_undo_interruption(int tid);

#endif
