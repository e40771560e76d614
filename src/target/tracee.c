#include "target/tracee.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "target/arch/arch.h"

static bool read_registers(int tid, struct user_regs_struct *registers) {
    return ptrace(PTRACE_GETREGS, tid, NULL, registers) == 0;
}

struct run_address tracee_position(int tid) {
    struct user_regs_struct registers;
    return (struct run_address){read_registers(tid, &registers) ? registers.POSITION_REGISTER : 0};
}

bool tracee_has_kernel_signal(int tid) {
    siginfo_t info;
    return ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 && info.si_code == SI_KERNEL;
}

bool tracee_exits_process(int tid) {
    struct user_regs_struct registers;
    return read_registers(tid, &registers) && registers.SYSCALL_NUMBER_REGISTER == SYS_exit_group;
}

void tracee_undo_interruption(int tid) {
    enum { RESTART_UNLESS_HANDLED = 514 };
    struct user_regs_struct registers;
    if (!read_registers(tid, &registers) || (long long)registers.SYSCALL_NUMBER_REGISTER < 0 ||
        registers.SYSCALL_NUMBER_REGISTER == SYS_close ||
        (long long)registers.SYSCALL_RESULT_REGISTER != -EINTR)
        return;
    registers.SYSCALL_RESULT_REGISTER = (unsigned long long)-RESTART_UNLESS_HANDLED;
    ptrace(PTRACE_SETREGS, tid, NULL, &registers);
}

bool tracee_undo_trap(int pid, int tid, struct breakpoints *breakpoints) {
    struct user_regs_struct registers;
    if (!tracee_has_kernel_signal(tid) || !read_registers(tid, &registers))
        return false;
    registers.POSITION_REGISTER -= BREAKPOINT_ADVANCE;
    return breakpoints_restore_at(breakpoints, pid,
                                  (struct run_address){registers.POSITION_REGISTER}) &&
           ptrace(PTRACE_SETREGS, tid, NULL, &registers) == 0;
}
