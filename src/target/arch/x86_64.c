#include <errno.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "target/arch/arch.h"

// Linux does not turn on indirect branch tracking for user code.
enum branch_checks arch_branch_checks(void) {
    return BRANCH_CHECKS_NONE;
}

static bool read_registers(int tid, struct user_regs_struct *registers) {
    return ptrace(PTRACE_GETREGS, tid, NULL, registers) == 0;
}

uint64_t arch_position(int tid) {
    struct user_regs_struct registers;
    return read_registers(tid, &registers) ? registers.rip : 0;
}

bool arch_set_position(int tid, uint64_t position) {
    return ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rip), position) == 0;
}

long arch_system_call(int tid) {
    struct user_regs_struct registers;
    return read_registers(tid, &registers) ? (long)registers.orig_rax : -1;
}

void arch_undo_interruption(int tid) {
    enum { RESTART_UNLESS_HANDLED = 514 };
    struct user_regs_struct registers;
    if (!read_registers(tid, &registers) || (long long)registers.orig_rax < 0 ||
        registers.orig_rax == SYS_close || (long long)registers.rax != -EINTR)
        return;
    registers.rax = (unsigned long long)-RESTART_UNLESS_HANDLED;
    ptrace(PTRACE_SETREGS, tid, NULL, &registers);
}
