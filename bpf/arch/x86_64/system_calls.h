// What each of x86-64's system calls waits for.
#ifndef EBPROF_BPF_ARCH_X86_64_SYSTEM_CALLS_H
#define EBPROF_BPF_ARCH_X86_64_SYSTEM_CALLS_H

#include "bpf/arch/system_call_kind.h"
#include "bpf/arch/x86_64/registers.h"

// `regs` are those that a thread had in user space.
INLINE enum system_call_kind system_call_kind(const struct pt_regs *regs) {
    switch (regs->orig_ax) {
    case 65:  // semop
    case 72:  // fcntl
    case 73:  // flock
    case 202: // futex
    case 220: // semtimedop
    case 449: // futex_waitv
    case 455: // futex_wait
        return CALL_LOCKS;
    case 35:  // nanosleep
    case 230: // clock_nanosleep
        return CALL_SLEEPS;
    case 7:   // poll
    case 271: // ppoll
        return (__u32)REGISTER(regs->si) ? CALL_COMMUNICATES : CALL_SLEEPS;
    case 23:  // select
    case 270: // pselect6
        return (__u32)REGISTER(regs->di) ? CALL_COMMUNICATES : CALL_SLEEPS;
    case 42 ... 47:   // connect to recvmsg
    case 69 ... 70:   // msgsnd, msgrcv
    case 232:         // epoll_wait
    case 242 ... 243: // mq_timedsend, mq_timedreceive
    case 281:         // epoll_pwait
    case 288:         // accept4
    case 299:         // recvmmsg
    case 307:         // sendmmsg
    case 426:         // io_uring_enter
    case 441:         // epoll_pwait2
        return CALL_COMMUNICATES;
    case 0 ... 6:     // read to lstat
    case 16 ... 21:   // ioctl to access
    case 26:          // msync
    case 40:          // sendfile
    case 74 ... 78:   // fsync to getdents
    case 82 ... 89:   // rename to readlink
    case 162:         // sync
    case 208 ... 209: // io_getevents, io_submit
    case 217:         // getdents64
    case 257 ... 269: // openat to faccessat
    case 275 ... 278: // splice to vmsplice
    case 285:         // fallocate
    case 295 ... 296: // preadv, pwritev
    case 306:         // syncfs
    case 316:         // renameat2
    case 326 ... 328: // copy_file_range to pwritev2
    case 332 ... 333: // statx, io_pgetevents
    case 437:         // openat2
        return CALL_USES_FILE;
    default:
        return CALL_OTHER;
    }
}

// The address of the futex for which a thread has called the kernel to wait; or 0.
INLINE __u64 awaited_futex(const struct pt_regs *regs) {
    enum { FUTEX = 202, OPERATION = 0x7f, WAIT = 0, WAIT_BITSET = 9 };
    __u32 operation = REGISTER(regs->si) & OPERATION;
    __u64 address = REGISTER(regs->di);
    return regs->orig_ax == FUTEX && (operation == WAIT || operation == WAIT_BITSET) ? address : 0;
}

// For a thread that is in the kernel: whether a breakpoint brought it there. Its IP is past the
// breakpoint at first, and is then moved back.
INLINE bool is_in_breakpoint(const struct pt_regs *regs) {
    enum { INT3 = 0xcc };
    __u8 code[2];
    return (__s64)regs->orig_ax < 0 && read_user(code, sizeof code, regs_ip(regs) - 1) &&
           (code[0] == INT3 || code[1] == INT3);
}

#endif
