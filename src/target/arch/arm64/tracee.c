#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "target/arch/arch.h"

static bool transfer(int request, int tid, long set, void *data, size_t size) {
    return ptrace(request, tid, set, &(struct iovec){data, size}) == 0;
}

static bool read_registers(int tid, struct user_regs_struct *registers) {
    return transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, registers, sizeof *registers);
}

uint64_t arch_position(int tid) {
    struct user_regs_struct registers;
    return read_registers(tid, &registers) ? registers.pc : 0;
}

bool arch_set_position(int tid, uint64_t position) {
    struct user_regs_struct registers;
    if (!read_registers(tid, &registers))
        return false;
    registers.pc = position;
    return transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &registers, sizeof registers);
}

long arch_system_call(int tid) {
    int number;
    return transfer(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof number) ? number
                                                                                       : -1;
}

// By the time of the stop the result has replaced the first argument, and ptrace does not show the
// kernel's copy. So the call cannot be made again.
void arch_undo_interruption(int tid) {
    (void)tid;
}
