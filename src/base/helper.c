#include "base/helper.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

enum { STACK_BYTES = 1 << 15 };

int helper_run(int (*run)(void *), void *argument) {
    _Alignas(16) char stack[STACK_BYTES];
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int child = clone(run, stack + sizeof stack, CLONE_VM | CLONE_FILES | CLONE_VFORK, argument);
    int status = 0, result = child < 0 ? -errno : -EINTR;
    if (child > 0 && waitpid(child, &status, __WALL) == child && WIFEXITED(status))
        result = WEXITSTATUS(status);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}
