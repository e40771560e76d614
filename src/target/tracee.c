#include "target/tracee.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "target/arch/arch.h"

struct run_address tracee_position(int tid) {
    return (struct run_address){arch_position(tid)};
}

static bool has_signal_code(int tid, int code) {
    siginfo_t info;
    return ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 && info.si_code == code;
}

bool tracee_has_kernel_signal(int tid) {
    return has_signal_code(tid, SI_KERNEL);
}

bool tracee_exits_process(int tid) {
    return arch_system_call(tid) == SYS_exit_group;
}

void tracee_undo_interruption(int tid) {
    arch_undo_interruption(tid);
}

// In a process that has probes the signal comes from the kernel's uprobes, and otherwise from the
// processor's trap.
bool tracee_undo_trap(int pid, int tid, struct breakpoints *breakpoints) {
    if (!tracee_has_kernel_signal(tid) && !has_signal_code(tid, BREAKPOINT_SIGNAL_CODE))
        return false;
    struct run_address breakpoint = {arch_position(tid) - BREAKPOINT_ADVANCE};
    return breakpoints_restore_at(breakpoints, pid, breakpoint) &&
           arch_set_position(tid, breakpoint.value);
}
