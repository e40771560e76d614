// Every ptrace request must come from the one tracing thread. It only peeks at stops (WNOWAIT), so
// that a signal which it has yet to pass on is still delivered if ebprof dies; and it lets go by
// ending, at which the kernel detaches everything just as it would then.
#include "target/launch.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "target/descendants.h"
#include "target/launch_spawn.h"
#include "target/procfs.h"
#include "target/tracee.h"

// How long a thread may take from a trap to the stop that reports it.
enum { TRAP_REPORT_US = 100000 };

enum stop_state { WAITING, TAKEN, RELEASED };

struct held {
    struct ptrace_stop stop;
    enum stop_state state;
};

struct launch {
    struct launch_options options;
    struct spawn spawn;
    int stops_fd, exit_fd, either_fd;
    pthread_t tracer;
    bool tracing;

    pthread_mutex_t lock; // Guards what follows.
    pthread_cond_t released;
    LIST(struct held) stops;
    struct descendant *descendants;
    int seize_errno;
    bool leaves_children, holds_no_more, letting_go, ended;
    int status; // Or a negative errno.
};

static long request(enum __ptrace_request what, int tid, long data) {
    return ptrace(what, tid, NULL, data);
}

static long trace_options(const struct launch *launch) {
    bool guards = launch->options.breakpoints;
    bool traces_children = launch->options.follow || (guards && !launch->leaves_children);
    return PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE | (guards ? PTRACE_O_TRACEEXIT : 0) |
           (traces_children ? PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0);
}

// Lets a thread do what it would have done untraced: take its signal, or stay in a group stop.
static void resume(int tid, int event, int number) {
    bool stays = event == PTRACE_EVENT_STOP && number != SIGTRAP;
    request(stays ? PTRACE_LISTEN : PTRACE_CONT, tid, event ? 0 : number);
}

static bool is_commands_thread(const struct launch *launch, int tid) {
    return tgkill(launch->spawn.pid, tid, 0) == 0;
}

static int process_of(const struct launch *launch, int tid) {
    if (is_commands_thread(launch, tid))
        return launch->spawn.pid;
    struct thread_status status;
    int entry = procfs_entry(tid);
    return entry > 0 && procfs_status(entry, &status) == 0 ? procfs_pid(status.group) : tid;
}

// Keeps stops_fd readable exactly while a hold waits.
static void show_stops(struct launch *launch) {
    eventfd_t count;
    eventfd_read(launch->stops_fd, &count);
    list_each (held, &launch->stops)
        if (held->state == WAITING)
            eventfd_write(launch->stops_fd, 1);
}

// Drops the holds that are released, and that of a thread which has been heard of again: it was
// killed, or another thread's exec has taken its ID.
static void prune_stops(struct launch *launch, int stale_tid) {
    size_t kept = 0;
    list_each (held, &launch->stops) {
        if (held->stop.tid == stale_tid)
            continue;
        if (held->state != RELEASED) {
            launch->stops.items[kept++] = *held;
            continue;
        }
        request(PTRACE_SETOPTIONS, held->stop.tid, trace_options(launch));
        request(PTRACE_CONT, held->stop.tid, 0);
    }
    if (kept < launch->stops.count) {
        launch->stops.count = kept;
        show_stops(launch);
    }
}

static void stop_thread(struct launch *launch, int tid, enum stop_reason reason) {
    siginfo_t consumed;
    waitid(P_PID, (id_t)tid, &consumed, WSTOPPED | WNOHANG | __WALL | __WNOTHREAD);
    struct held held = {{reason, process_of(launch, tid), tid, tracee_position(tid)}, WAITING};
    if (!launch->holds_no_more && list_push(&launch->stops, held))
        show_stops(launch);
    else
        request(PTRACE_CONT, tid, 0);
}

static bool is_stop_signal(struct launch *launch, int tid, int number) {
    if (!launch->options.claim_signal ||
        (number != SIGURG && number != SIGWINCH && number != SIGCHLD) ||
        !tracee_has_kernel_signal(tid))
        return false;
    pthread_mutex_unlock(&launch->lock);
    bool claimed = launch->options.claim_signal(tid, number, launch->options.context);
    pthread_mutex_lock(&launch->lock);
    return claimed;
}

static bool is_copied_trap(const struct launch *launch, int tid, int number) {
    return number == SIGTRAP && launch->options.breakpoints &&
           tracee_undo_trap(process_of(launch, tid), tid, launch->options.breakpoints);
}

// For a thread of a child that is not profiled.
static void handle_child_stop(struct launch *launch, int tid, int event, int number) {
    if (event != PTRACE_EVENT_EXEC && event != PTRACE_EVENT_EXIT && !launch->leaves_children &&
        descendants_keep(launch->descendants, process_of(launch, tid),
                         launch->options.breakpoints)) {
        resume(tid, event, number);
        return;
    }
    request(PTRACE_DETACH, tid, event ? 0 : number);
    descendants_remove(&launch->descendants, tid);
}

static void handle_stop(struct launch *launch, int tid, int code) {
    int event = code >> 8, number = code & 0xff;
    bool is_commands = is_commands_thread(launch, tid);
    if (event == 0 && number != SIGSTOP && number != SIGTSTP)
        tracee_undo_interruption(tid);
    if (event == PTRACE_EVENT_STOP && !is_commands)
        descendants_note(&launch->descendants, tid);
    if (event == 0 && is_copied_trap(launch, tid, number))
        request(PTRACE_CONT, tid, 0);
    else if (!is_commands && !launch->options.follow)
        handle_child_stop(launch, tid, event, number);
    else if (event == PTRACE_EVENT_EXEC)
        stop_thread(launch, tid, STOP_AT_EXEC);
    else if (event == 0 && is_stop_signal(launch, tid, number))
        stop_thread(launch, tid, STOP_AT_LOADER);
    else if (event == PTRACE_EVENT_EXIT && (tid == launch->spawn.pid || tracee_exits_process(tid)))
        stop_thread(launch, tid, STOP_AT_EXIT);
    else
        resume(tid, event, number);
}

// Only once it has ended, or this would take a stop from the tracer.
static void reap_command(struct launch *launch) {
    int status;
    int result = launch->ended ? 0 : waitpid(launch->spawn.pid, &status, WNOHANG | __WALL);
    if (result != 0) {
        launch->ended = true;
        launch->status = result > 0 ? status : -errno;
    }
}

static void handle_event(struct launch *launch, const siginfo_t *event) {
    int tid = event->si_pid;
    prune_stops(launch, tid);
    if (event->si_code == CLD_TRAPPED || event->si_code == CLD_STOPPED) {
        handle_stop(launch, tid, event->si_status);
        return;
    }
    descendants_remove(&launch->descendants, tid);
    if (tid == launch->spawn.pid && !launch->ended)
        reap_command(launch);
    else
        waitpid(tid, NULL, WNOHANG | __WALL | __WNOTHREAD);
}

// False when nothing is traced any more. Cancellation is the one way to end a wait without a signal
// handler, and here it can lose nothing.
static bool peek_event(struct launch *launch, siginfo_t *event) {
    // With a thread held, releases must be heard too.
    int flags = WEXITED | WNOWAIT | __WALL | __WNOTHREAD | (launch->stops.count ? WNOHANG : 0);
    event->si_pid = 0;
    pthread_mutex_unlock(&launch->lock);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    bool tracing = waitid(P_ALL, 0, event, flags) == 0 || errno == EINTR;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    pthread_mutex_lock(&launch->lock);
    return tracing;
}

static void await_release(struct launch *launch) {
    list_each (held, &launch->stops)
        if (held->state == RELEASED)
            return;
    struct timespec deadline = clock_after(NS_PER_MS);
    pthread_cond_clockwait(&launch->released, &launch->lock, CLOCK_MONOTONIC, &deadline);
}

static bool seize(struct launch *launch) {
    if (request(PTRACE_SEIZE, launch->spawn.pid, trace_options(launch)) < 0) {
        launch->seize_errno = errno;
        kill(launch->spawn.pid, SIGKILL);
        return false;
    }
    spawn_proceed(&launch->spawn);
    return true;
}

// Cancellation skips the end of this frame, and would leave a sanitizer's marks on the stack.
__attribute__((no_sanitize_address)) static void *trace(void *context) {
    struct launch *launch = context;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    pthread_mutex_lock(&launch->lock);
    siginfo_t event;
    bool seized = seize(launch);
    while (seized && !launch->letting_go && peek_event(launch, &event)) {
        if (event.si_pid)
            handle_event(launch, &event);
        else
            await_release(launch);
        prune_stops(launch, 0);
    }
    pthread_mutex_unlock(&launch->lock);
    return NULL;
}

static int watch(struct launch *launch) {
    struct epoll_event readable = {.events = EPOLLIN};
    if ((launch->stops_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 ||
        (launch->exit_fd = (int)syscall(SYS_pidfd_open, launch->spawn.pid, 0)) < 0 ||
        (launch->either_fd = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        epoll_ctl(launch->either_fd, EPOLL_CTL_ADD, launch->stops_fd, &readable) < 0 ||
        epoll_ctl(launch->either_fd, EPOLL_CTL_ADD, launch->exit_fd, &readable) < 0)
        return -errno;

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int result = pthread_create(&launch->tracer, NULL, trace, launch);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    launch->tracing = result == 0;
    return -result;
}

static bool wait_readable(int fd, int timeout_ms) {
    uint64_t start = clock_now_ns();
    for (int left = timeout_ms;;) {
        int result = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, left);
        if (result >= 0 || errno != EINTR)
            return result > 0;
        int64_t rest = timeout_ms - (int64_t)((clock_now_ns() - start) / NS_PER_MS);
        left = timeout_ms < 0 ? -1 : rest > 0 ? (int)rest : 0;
    }
}

static int await_first_stop(struct launch *launch, const char *program,
                            struct ebprof_error *error) {
    wait_readable(launch->either_fd, -1);
    pthread_mutex_lock(&launch->lock);
    bool held = launch->stops.count > 0 && launch->stops.items[0].stop.reason == STOP_AT_EXEC;
    int cause = launch->seize_errno;
    pthread_mutex_unlock(&launch->lock);
    if (cause)
        return fail(error, -cause,
                    "cannot hold %s at its start (ptrace: %s); run as root and outside a debugger, "
                    "or start it yourself and use -p",
                    program, strerror(cause));
    return held ? 0 : spawn_explain(&launch->spawn, program, error);
}

int launch_start(const struct launch_options *options, struct launch **launch,
                 struct ebprof_error *error) {
    *launch = NULL;
    struct launch *made = malloc(sizeof *made);
    if (!made)
        return fail_memory(error);
    *made = (struct launch){.options = *options,
                            .stops_fd = -1,
                            .exit_fd = -1,
                            .either_fd = -1,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .released = PTHREAD_COND_INITIALIZER};
    // Not forked by the tracer, whose end would give the command its parent-death signal.
    int result = spawn_start(options, &made->spawn, error);
    if (result < 0) {
        free(made);
        return result;
    }
    const char *program = options->command.items[0];
    result = watch(made);
    result = result < 0 ? fail(error, result, "cannot start %s: %s", program, strerror(-result))
                        : await_first_stop(made, program, error);
    if (result < 0) {
        launch_abort(made);
        launch_free(made);
        return result;
    }
    *launch = made;
    return 0;
}

int launch_pid(const struct launch *launch) {
    return launch->spawn.pid;
}

int launch_fd(const struct launch *launch) {
    return launch->either_fd;
}

bool launch_take_stop(struct launch *launch, int timeout_ms, struct ptrace_stop *stop) {
    if (timeout_ms != 0)
        wait_readable(launch->either_fd, timeout_ms);
    bool taken = false;
    pthread_mutex_lock(&launch->lock);
    list_each (held, &launch->stops) {
        if (!taken && held->state == WAITING) {
            held->state = TAKEN;
            *stop = held->stop;
            taken = true;
        }
    }
    if (taken)
        show_stops(launch);
    pthread_mutex_unlock(&launch->lock);
    return taken;
}

void launch_release(struct launch *launch, const struct ptrace_stop *stop) {
    pthread_mutex_lock(&launch->lock);
    list_each (held, &launch->stops)
        if (held->state == TAKEN && held->stop.tid == stop->tid &&
            held->stop.reason == stop->reason)
            held->state = RELEASED;
    pthread_cond_signal(&launch->released);
    pthread_mutex_unlock(&launch->lock);
}

void launch_leave_children(struct launch *launch) {
    pthread_mutex_lock(&launch->lock);
    launch->leaves_children = true;
    pthread_mutex_unlock(&launch->lock);
}

void launch_stop_holding(struct launch *launch) {
    pthread_mutex_lock(&launch->lock);
    launch->holds_no_more = true;
    list_each (held, &launch->stops)
        held->state = RELEASED;
    show_stops(launch);
    pthread_cond_signal(&launch->released);
    pthread_mutex_unlock(&launch->lock);
}

static void restore_copies(struct launch *launch) {
    struct breakpoints *breakpoints = launch->options.breakpoints;
    pthread_mutex_lock(&launch->lock);
    bool restored = !launch->ended && breakpoints_restore_all(breakpoints, launch->spawn.pid);
    table_each (child, launch->descendants)
        restored |= breakpoints_restore_all(breakpoints, child->pid);
    pthread_mutex_unlock(&launch->lock);
    if (restored)
        usleep(TRAP_REPORT_US);
}

void launch_let_go(struct launch *launch) {
    if (launch->options.breakpoints)
        restore_copies(launch);
    if (!launch->tracing)
        return;
    pthread_mutex_lock(&launch->lock);
    launch->letting_go = true;
    pthread_cond_signal(&launch->released);
    pthread_mutex_unlock(&launch->lock);
    pthread_cancel(launch->tracer);
    pthread_join(launch->tracer, NULL);
    launch->tracing = false;
    list_free(&launch->stops);
    table_free(launch->descendants, free);
    show_stops(launch);
}

void launch_abort(struct launch *launch) {
    pthread_mutex_lock(&launch->lock);
    if (!launch->ended) // Else its PID may be another's.
        kill(launch->spawn.pid, SIGKILL);
    pthread_mutex_unlock(&launch->lock);
    launch_let_go(launch);
    siginfo_t ended;
    while (!launch->ended &&
           waitid(P_PID, (id_t)launch->spawn.pid, &ended, WEXITED | WNOWAIT) < 0 && errno == EINTR)
        continue;
    reap_command(launch);
}

int launch_wait(struct launch *launch, int timeout_ms, int *status) {
    if (!wait_readable(launch->exit_fd, timeout_ms))
        return -ETIMEDOUT;
    pthread_mutex_lock(&launch->lock);
    reap_command(launch);
    int result = launch->ended ? launch->status : -ETIMEDOUT;
    pthread_mutex_unlock(&launch->lock);
    if (result == -ETIMEDOUT)
        return result;
    // Followed descendants may go on for long, and must not find the descriptor always readable.
    epoll_ctl(launch->either_fd, EPOLL_CTL_DEL, launch->exit_fd, NULL);
    *status = result < 0 ? 0 : result;
    return result < 0 ? result : 0;
}

void launch_free(struct launch *launch) {
    if (!launch)
        return;
    launch_let_go(launch);
    int status, descriptors[] = {launch->spawn.channel, launch->stops_fd, launch->exit_fd,
                                 launch->either_fd};
    launch_wait(launch, 0, &status);
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    free(launch);
}
