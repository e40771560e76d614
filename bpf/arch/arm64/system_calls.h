// What each of arm64's system calls waits for.
#ifndef EBPROF_BPF_ARCH_ARM64_SYSTEM_CALLS_H
#define EBPROF_BPF_ARCH_ARM64_SYSTEM_CALLS_H

#include "bpf/arch/arm64/registers.h"
#include "bpf/arch/system_call_kind.h"

// `regs` are those that a thread had in user space.
INLINE enum system_call_kind system_call_kind(const struct pt_regs *regs) {
    switch (regs->syscallno) {
    case 25:          // fcntl
    case 32:          // flock
    case 98:          // futex
    case 192 ... 193: // semtimedop, semop
    case 449:         // futex_waitv
    case 455:         // futex_wait
        return CALL_LOCKS;
    case 101: // nanosleep
    case 115: // clock_nanosleep
        return CALL_SLEEPS;
    case 73: // ppoll, which with neither descriptors nor a time is pause()
        if ((__u32)REGISTER(regs->regs[1]))
            return CALL_COMMUNICATES;
        return REGISTER(regs->regs[2]) ? CALL_SLEEPS : CALL_OTHER;
    case 72: // pselect6
        return (__u32)REGISTER(regs->orig_x0) ? CALL_COMMUNICATES : CALL_SLEEPS;
    case 22:          // epoll_pwait
    case 182 ... 183: // mq_timedsend, mq_timedreceive
    case 188 ... 189: // msgrcv, msgsnd
    case 202 ... 203: // accept, connect
    case 206 ... 207: // sendto, recvfrom
    case 211 ... 212: // sendmsg, recvmsg
    case 242 ... 243: // accept4, recvmmsg
    case 269:         // sendmmsg
    case 426:         // io_uring_enter
    case 441:         // epoll_pwait2
        return CALL_COMMUNICATES;
    case 2:           // io_submit
    case 4:           // io_getevents
    case 29:          // ioctl
    case 33 ... 38:   // mknodat to renameat
    case 45 ... 48:   // truncate to faccessat
    case 52 ... 57:   // fchmod to close
    case 61:          // getdents64
    case 63 ... 71:   // read to sendfile
    case 75 ... 84:   // vmsplice to sync_file_range
    case 227:         // msync
    case 267:         // syncfs
    case 276:         // renameat2
    case 285 ... 287: // copy_file_range to pwritev2
    case 291 ... 292: // statx, io_pgetevents
    case 437:         // openat2
        return CALL_USES_FILE;
    default:
        return CALL_OTHER;
    }
}

// The address of the futex for which a thread has called the kernel to wait; or 0.
INLINE __u64 awaited_futex(const struct pt_regs *regs) {
    enum { FUTEX = 98, OPERATION = 0x7f, WAIT = 0, WAIT_BITSET = 9 };
    __u32 operation = REGISTER(regs->regs[1]) & OPERATION;
    __u64 address = REGISTER(regs->orig_x0);
    bool waits = operation == WAIT || operation == WAIT_BITSET;
    return regs->syscallno == FUTEX && waits ? address : 0;
}

// For a thread that is in the kernel: whether a breakpoint brought it there.
INLINE bool is_in_breakpoint(const struct pt_regs *regs) {
    breakpoint_code code;
    return regs->syscallno < 0 && read_user(&code, sizeof code, regs_ip(regs)) &&
           code == ARCH_BREAKPOINT;
}

#endif
