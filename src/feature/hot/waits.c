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
    "*FutexWaiter4Wait*"};

bool is_known_wait(struct code_location function) {
    const struct symbol *symbol = object_symbol_at(function.object, function.address);
    for (size_t i = 0; symbol && i < COUNT_OF(idle); i++)
        if (fnmatch(idle[i], symbol->raw_name + strspn(symbol->raw_name, "_"), 0) == 0)
            return true;
    return false;
}
