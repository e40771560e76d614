#include "kernel/seccomp_trial.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/helper.h"
#include "base/list.h"

// The child runs in our memory, on a stack that the sanitizer does not know.
#define IN_CHILD __attribute__((no_sanitize_address)) static

enum { OUR_REFUSAL = EDOM };

// The child's exit status.
enum outcome { FAILED, REACHED, REJECTED, UNKNOWN_CALL };

struct trial {
    int number;
    bool filtered;
};

IN_CHILD void end_as_reached(int signal) {
    (void)signal;
    syscall(SYS_exit, REACHED);
}

IN_CHILD bool install_filter(int number) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | OUR_REFUSAL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {COUNT_OF(code), code};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

IN_CHILD int make_call(void *context) {
    const struct trial *trial = context;
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, SIGILL);
    if (sigaction(SIGILL, &(struct sigaction){.sa_handler = end_as_reached}, NULL) != 0 ||
        sigprocmask(SIG_SETMASK, &others, NULL) != 0 ||
        (trial->filtered && !install_filter(trial->number)))
        return FAILED;
    if (syscall(trial->number) >= 0)
        return REACHED;
    return errno == ENOSYS ? UNKNOWN_CALL : REJECTED;
}

static enum outcome try_in_child(struct trial trial) {
    int status = helper_run(make_call, &trial);
    return status < 0 ? FAILED : status;
}

bool seccomp_can_reject(int number) {
    if (try_in_child((struct trial){number, true}) == REACHED)
        return false;
    // Under a filter of our own, as in a container, that answer may be the filter's.
    return prctl(PR_GET_SECCOMP) > 0 || try_in_child((struct trial){number, false}) != UNKNOWN_CALL;
}
