#include "feature/hot/waits.h"

#include <fnmatch.h>
#include <string.h>

// Globs of raw names, without their leading underscores.
static const char *const idle[] = {
    // The C library.
    "poll", "ppoll", "select", "pselect", "epoll_*wait*", "*nanosleep", "sleep", "usleep", "pause",
    "sched_yield", "pthread_cond_*wait", "pthread_join", "sem_*wait", "futex_*wait*", "sig*wait*",
    "sigsuspend", "wait4", "waitid", "accept", "accept4", "io_uring_*wait*",
    // OpenMP, and pools like it.
    "*_barrier", "*barrier_wait*", "kmp_wait*", "*SpinPause*",
    // Go, Rust and Abseil.
    "runtime.futex*", "runtime.usleep*", "runtime.netpoll", "time.Sleep", "*futex_wait*",
    "*FutexWaiter4Wait*", NULL};
static const char *const input[] = {"read",    "readv",    "recv",    "recvfrom",
                                    "recvmsg", "recvmmsg", "syscall", "internal/poll.(?FD).Read",
                                    NULL};

static bool is_among(const char *name, const char *const *globs) {
    while (*globs && fnmatch(*globs, name, 0) != 0)
        globs++;
    return *globs != NULL;
}

enum wait_kind wait_kind_of(struct code_location function) {
    const struct symbol *symbol = object_symbol_at(function.object, function.address);
    if (!symbol)
        return WAIT_NONE;
    const char *name = symbol->raw_name + strspn(symbol->raw_name, "_");
    return is_among(name, idle) ? WAIT_IDLE : is_among(name, input) ? WAIT_INPUT : WAIT_NONE;
}
