#include "target/launch_spawn.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"

enum { NOT_STARTED = 127 };

// Our handlers must not run in the child. A signal that was ignored stays so, as nohup and services
// rely on.
static void reset_signals(void) {
    struct sigaction action, by_default = {.sa_handler = SIG_DFL};
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(number, &by_default, NULL);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

static void limit_files(uint64_t soft_limit) {
    struct rlimit limit;
    if (soft_limit == 0 || getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return;
    limit.rlim_cur = soft_limit < limit.rlim_max ? soft_limit : limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static _Noreturn void become_command(char *const *arguments, uint64_t file_limit, int channel) {
    char word;
    if (recv(channel, &word, 1, 0) == 1) {
        limit_files(file_limit);
        reset_signals();
        execvp(arguments[0], arguments);
        int cause = errno;
        send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(NOT_STARTED);
}

static int fork_waiting(char *const *arguments, uint64_t file_limit, struct spawn *spawn) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int pid = fork(), cause = errno;
    if (pid == 0) {
        close(ends[0]);
        become_command(arguments, file_limit, ends[1]);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return -cause;
    }
    *spawn = (struct spawn){pid, ends[0]};
    return 0;
}

int spawn_start(const struct launch_options *options, struct spawn *spawn,
                struct ebprof_error *error) {
    if (options->command.count == 0)
        return fail_usage(error, "no command follows '--'");
    char **arguments = calloc(options->command.count + 1, sizeof *arguments);
    if (!arguments)
        return fail_memory(error);
    memcpy(arguments, options->command.items, options->command.count * sizeof *arguments);
    int result = fork_waiting(arguments, options->file_limit, spawn);
    free(arguments);
    if (result < 0)
        return fail(error, result, "cannot start %s: %s", options->command.items[0],
                    strerror(-result));
    return 0;
}

void spawn_proceed(const struct spawn *spawn) {
    send(spawn->channel, "", 1, MSG_NOSIGNAL);
}

int spawn_explain(const struct spawn *spawn, const char *program, struct ebprof_error *error) {
    int cause;
    if (recv(spawn->channel, &cause, sizeof cause, MSG_DONTWAIT) != sizeof cause)
        return fail(error, -EINTR, "%s was ended by a signal before it started", program);
    bool is_path = strchr(program, '/');
    if (cause == ENOENT && !is_path)
        return fail(error, -cause, "cannot run %s: command not found in PATH; give its path",
                    program);
    if (cause == ENOENT && access(program, F_OK) == 0)
        return fail(error, -cause,
                    "cannot run %s: its interpreter was not found; check its #! line or its loader",
                    program);
    return fail(error, -cause, "cannot run %s: %s%s", program, strerror(cause),
                cause == EACCES ? "; it must be an executable file" : "");
}
