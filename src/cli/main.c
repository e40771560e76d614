#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "actions.h"
#include "message.h"
#include "options.h"

// Otherwise the next file to be opened would take a closed stream's number, and its output.
static void fill_closed_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
}

// So that a failed write returns an error. They are not ignored, since a command would inherit
// that.
static void block_write_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

static int perform(const struct request *request) {
    static int (*const actions[ACTION_COUNT])(const struct request *) = {
        [ACTION_PROFILE] = action_profile, [ACTION_LIST] = action_list,
        [ACTION_REPORT] = action_report,   [ACTION_DIFF] = action_diff,
        [ACTION_MERGE] = action_merge,     [ACTION_DOCTOR] = action_doctor,
    };
    if (request->help)
        print_help(request->action, stdout);
    else if (request->version)
        printf("ebprof %s\n", ebprof_version());
    else
        return actions[request->action](request);
    return finish_stdout(STATUS_DONE);
}

int main(int argc, char **argv) {
    fill_closed_streams();
    block_write_signals();
    if (argc < 2) {
        say("no target; usage: ebprof -p PID [-f FUNCTIONS] [--heap], or see 'ebprof --help'");
        return STATUS_USAGE;
    }
    struct ebprof_strings arguments = {(const char *const *)argv + 1, (size_t)argc - 1};
    struct request request;
    struct ebprof_error error;
    int status =
        request_parse(arguments, &request, &error) < 0 ? complain(&error) : perform(&request);
    request_free(&request);
    return status;
}
