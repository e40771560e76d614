#include "signals.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "message.h"

enum { START_GRACE_MS = 10000 };

// An ignored SIGHUP is honoured only with a terminal. Without one, a SIGHUP was sent on purpose.
static bool under_nohup(void) {
    struct sigaction action;
    if (sigaction(SIGHUP, NULL, &action) != 0 || action.sa_handler != SIG_IGN)
        return false;
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal < 0)
        return false;
    close(terminal);
    return true;
}

static sigset_t ending_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (!under_nohup())
        sigaddset(&signals, SIGHUP);
    return signals;
}

int signals_open(bool with_view, struct ebprof_error *error) {
    sigset_t signals = ending_signals();
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGUSR2);
    if (with_view) {
        sigaddset(&signals, SIGTSTP);
        sigaddset(&signals, SIGCONT);
        sigaddset(&signals, SIGWINCH);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    int fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    return fd >= 0 ? fd : fail(error, -EMFILE, "cannot watch for signals: %s", strerror(errno));
}

bool signals_take(int fd, struct arrival *arrival) {
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return false;
    int number = (int)info.ssi_signo;
    bool for_leader_alone = number == SIGHUP && getsid(0) == getpid();
    *arrival = (struct arrival){
        .number = number,
        .ends_run = number == SIGINT || number == SIGTERM || number == SIGHUP,
        .from_terminal = info.ssi_code == SI_KERNEL && !for_leader_alone,
    };
    return true;
}

void signals_stop_process(void) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

static void *guard_start(void *context) {
    const struct start_guard *guard = context;
    sigset_t signals = ending_signals();
    // Only polled, so that the signal stays pending for the run.
    int pending_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    if (pending_fd < 0)
        return NULL;
    struct pollfd events[] = {{guard->started_fd, POLLIN, 0}, {pending_fd, POLLIN, 0}};
    if (poll(events, COUNT_OF(events), -1) > 0 && poll(events, 1, START_GRACE_MS) == 0) {
        say("interrupted before it could attach");
        _exit(STATUS_FAILED);
    }
    close(pending_fd);
    return NULL;
}

void start_guard_begin(struct start_guard *guard) {
    guard->started_fd = eventfd(0, EFD_CLOEXEC);
    if (guard->started_fd >= 0 && thread_start(&guard->thread, guard_start, guard) < 0) {
        close(guard->started_fd);
        guard->started_fd = -1;
    }
}

void start_guard_end(struct start_guard *guard) {
    if (guard->started_fd < 0)
        return;
    eventfd_write(guard->started_fd, 1);
    pthread_join(guard->thread, NULL);
    close(guard->started_fd);
}
