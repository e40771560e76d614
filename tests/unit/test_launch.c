#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/list.h"
#include "target/launch.h"

enum { PATIENCE_MS = 60000 };

#define COMMAND(...)                                        \
    ((struct ebprof_strings){(const char *[]){__VA_ARGS__}, \
                             COUNT_OF(((const char *[]){__VA_ARGS__}))})
#define SHELL(script) COMMAND("sh", "-c", script)

static struct launch *start(struct launch_options options) {
    struct launch *launch;
    struct ebprof_error error;
    if (launch_start(&options, &launch, &error) < 0)
        assert_string_equal(error.message, "");
    return launch;
}

struct outcome {
    int status, stops[2];
};

static struct outcome finish(struct launch *launch) {
    struct outcome outcome = {0};
    for (struct ptrace_stop stop; launch_take_stop(launch, PATIENCE_MS, &stop);
         launch_release(launch, &stop))
        outcome.stops[stop.reason]++;
    assert_int_equal(launch_wait(launch, 0, &outcome.status), 0);
    launch_free(launch);
    return outcome;
}

static void assert_outcome(struct launch_options options, int exit_code, int execs) {
    struct outcome outcome = finish(start(options));
    assert_int_equal(outcome.status, exit_code << 8);
    assert_int_equal(outcome.stops[STOP_AT_EXEC], execs);
}

static void each_exec_is_held(void **state) {
    (void)state;
    struct ebprof_strings script = SHELL("/bin/true; exec env sh -c 'exit 7'");
    assert_outcome((struct launch_options){.command = script}, 7, 3);
    assert_outcome((struct launch_options){.command = script, .follow = true}, 7, 4);
    assert_outcome((struct launch_options){.command = COMMAND("/proc/self/exe", "exec-in-thread")},
                   5, 2);
}

static void signals_reach_the_command(void **state) {
    (void)state;
    assert_outcome((struct launch_options){.command = SHELL("trap 'exit 3' USR1; kill -USR1 $$")},
                   3, 1);
    struct launch_options broken_pipe = {.command = SHELL("kill -PIPE $$")};
    signal(SIGPIPE, SIG_IGN);
    assert_int_equal(finish(start(broken_pipe)).status, 0);
    signal(SIGPIPE, SIG_DFL);
    assert_int_equal(finish(start(broken_pipe)).status, SIGPIPE);
}

static void the_file_limit_is_restored(void **state) {
    (void)state;
    assert_outcome(
        (struct launch_options){.command = SHELL("exit $(ulimit -Sn)"), .file_limit = 99}, 99, 1);
}

static void a_stopped_command_waits_for_sigcont(void **state) {
    (void)state;
    int ends[2], status;
    char script[64], word;
    assert_int_equal(pipe(ends), 0);
    snprintf(script, sizeof script, "kill -STOP $$; echo >/dev/fd/%d", ends[1]);
    struct launch *launch = start((struct launch_options){.command = SHELL(script)});
    close(ends[1]);
    struct ptrace_stop stop;
    assert_true(launch_take_stop(launch, 0, &stop));
    launch_release(launch, &stop);
    assert_int_equal(launch_wait(launch, 100, &status), -ETIMEDOUT);
    do
        kill(launch_pid(launch), SIGCONT);
    while (launch_wait(launch, 10, &status) == -ETIMEDOUT);
    assert_int_equal(read(ends[0], &word, 1), 1);
    assert_int_equal(status, 0);
    launch_free(launch);
    close(ends[0]);
}

static bool claim(int tid, int number, void *context) {
    return tid > 0 && number == SIGWINCH && *(bool *)context;
}

static void a_claimed_signal_becomes_a_hold(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        bool claimed = i;
        struct outcome outcome =
            finish(start((struct launch_options){.command = COMMAND("/proc/self/exe", "resize"),
                                                 .claim_signal = claim,
                                                 .context = &claimed}));
        assert_int_equal(outcome.stops[STOP_AT_LOADER], claimed);
        assert_int_equal(outcome.status, claimed ? 0 : SIGWINCH << 8);
    }
}

static void letting_go_releases_and_detaches(void **state) {
    (void)state;
    for (int released = 0; released < 2; released++) {
        struct launch *launch = start((struct launch_options){
            .command = SHELL("until grep -q 'TracerPid:.0' /proc/$$/status; do :; done; exit 4")});
        struct ptrace_stop stop;
        if (released && launch_take_stop(launch, 0, &stop)) {
            launch_release(launch, &stop);
            usleep(10000);
        }
        launch_let_go(launch);
        assert_int_equal(finish(launch).status, 4 << 8);
    }
}

static void the_command_outlives_a_killed_launcher(void **state) {
    (void)state;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int launcher = fork(), status;
    if (launcher == 0) {
        struct launch *launch;
        launch_start(&(struct launch_options){.command = SHELL("exit 9")}, &launch, NULL);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(launcher, NULL, 0), launcher);
    assert_true(wait(&status) > 0);
    assert_int_equal(status, 9 << 8);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
}

static void what_cannot_run_leaves_no_child(void **state) {
    (void)state;
    struct launch *launch;
    struct ebprof_error error;
    struct launch_options options = {.command = COMMAND("no-such-command")};
    assert_int_equal(launch_start(&options, &launch, &error), -ENOENT);
    assert_non_null(strstr(error.message, "not found"));
    options.command = COMMAND("/etc/passwd");
    assert_int_equal(launch_start(&options, &launch, &error), -EACCES);
    launch = start((struct launch_options){.command = COMMAND("true")});
    launch_abort(launch);
    assert_int_equal(finish(launch).status, SIGKILL);
    assert_int_equal(wait(NULL), -1);
}

static void *exec_shell(void *unused) {
    execlp("sh", "sh", "-c", "exit 5", NULL);
    return unused;
}

// A resized terminal is the one way to have the kernel send such a signal without privilege.
static void resize_own_terminal(void) {
    int master = posix_openpt(O_RDWR);
    signal(SIGWINCH, _exit);
    signal(SIGHUP, SIG_IGN);
    _exit(setsid() < 0 || unlockpt(master) < 0 || open(ptsname(master), O_RDWR) < 0 ||
          ioctl(master, TIOCSWINSZ, &(struct winsize){.ws_row = 3}) < 0);
}

int main(int count, char **arguments) {
    pthread_t thread;
    if (count > 1 && strcmp(arguments[1], "resize") == 0)
        resize_own_terminal();
    if (count > 1)
        return pthread_create(&thread, NULL, exec_shell, NULL) || pause();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_exec_is_held),
        cmocka_unit_test(signals_reach_the_command),
        cmocka_unit_test(the_file_limit_is_restored),
        cmocka_unit_test(a_stopped_command_waits_for_sigcont),
        cmocka_unit_test(a_claimed_signal_becomes_a_hold),
        cmocka_unit_test(letting_go_releases_and_detaches),
        cmocka_unit_test(the_command_outlives_a_killed_launcher),
        cmocka_unit_test(what_cannot_run_leaves_no_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
