// The end of a run. The reports come first; what may take long comes after.
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "console.h"
#include "run.h"
#include "signals.h"

enum {
    TABLE_PATIENCE_SECONDS = 2,
    REPORT_PATIENCE_SECONDS = 10,
    DETACH_PROGRESS_MS = 1000,
    COMMAND_GRACE_MS = 200,
    SIGNAL_CHECK_MS = 50,
    SIGNALLED_STATUS = 128,
};

static void print_final(struct run *run, const struct ebprof_profile *final) {
    const struct output *standard = outputs_standard(&run->outputs);
    struct ebprof_write_options table =
        write_options(run->request, EBPROF_FORMAT_TEXT, run->table_fd);
    struct ebprof_error error;
    bool failed = run->request->json_lines && live_conclude(run, final, &error) < 0;
    if (!standard || standard->options.format != EBPROF_FORMAT_TEXT)
        failed |= console_write_profile(run->table_fd, final, &table, &error) < 0;
    if (standard)
        failed |= console_write_profile(STDOUT_FILENO, final, &standard->options, &error) < 0;
    if (failed)
        console_say("%s", error.message);
    run->failed |= failed;
}

// Returns whether some file now holds the result.
static bool save_files(struct run *run, const struct ebprof_profile *final) {
    if (outputs_save(&run->outputs, final, console_say)) {
        run->failed = true;
        rescue(final, console_say);
        return true;
    }
    return run->outputs.count > (outputs_standard(&run->outputs) ? 1 : 0);
}

// Returns whether the reader took all that it wanted.
static bool deliver(struct run *run) {
    bool is_report = outputs_standard(&run->outputs);
    int fd = is_report || run->request->json_lines ? STDOUT_FILENO : run->table_fd;
    const char *name = fd == STDOUT_FILENO ? "standard output" : "standard error";
    struct outlet *outlet = console_outlet(fd);
    int patience = is_report ? REPORT_PATIENCE_SECONDS : TABLE_PATIENCE_SECONDS;
    if (!outlet_drain(outlet, patience * NS_PER_SECOND)) {
        console_say("nothing has read %s for %d s, so the rest of it is dropped", name, patience);
        run->failed |= is_report;
        return false;
    }
    if (!outlet_failure(outlet) || console_reader_gone(fd))
        return true;
    console_say("cannot write to %s: %s", name, strerror(outlet_failure(outlet)));
    run->failed = true;
    return false;
}

static void report(struct run *run) {
    struct ebprof_profile *final;
    struct ebprof_error error;
    if (ebprof_snapshot(run->profiler, &final, &error) < 0) {
        console_say("%s", error.message);
        run->failed = true;
        if (run->whole)
            rescue(run->whole, console_say);
        return;
    }
    for (size_t i = 0; i < final->targets.count; i++)
        run->has_told_of_signal |=
            final->targets.items[i]->signal &&
            final->targets.items[i]->pid == ebprof_command_pid(run->profiler);
    print_final(run, final);
    bool saved = save_files(run, final);
    if (!deliver(run) && !saved)
        rescue(final, console_say);
    ebprof_profile_free(final);
}

static void wait_detached(const struct run *run) {
    size_t left;
    while ((left = ebprof_wait_detached(run->profiler, DETACH_PROGRESS_MS)))
        console_say("detaching: %zu probes left", left);
}

static void pass_signals_on(struct run *run) {
    struct arrival arrival;
    while (signals_take(run->signal_fd, &arrival))
        if (arrival.ends_run && !arrival.from_terminal)
            run->signal_for_command = arrival.number;
    // Once it has ended, its ID may be someone else's.
    int pid = ebprof_command_pid(run->profiler), status;
    if (pid > 0 && run->signal_for_command &&
        ebprof_wait_command(run->profiler, 0, &status) == -ETIMEDOUT)
        kill(pid, run->signal_for_command);
    run->signal_for_command = 0;
}

static int wait_command(struct run *run) {
    int status;
    int result = ebprof_wait_command(run->profiler, COMMAND_GRACE_MS, &status);
    if (result == -ETIMEDOUT)
        console_say("the run is over; waiting for the command (%d), which goes on without probes",
                    ebprof_command_pid(run->profiler));
    while (result == -ETIMEDOUT) {
        pass_signals_on(run);
        result = ebprof_wait_command(run->profiler, SIGNAL_CHECK_MS, &status);
    }
    if (result < 0) {
        console_say("cannot get the command's exit status: %s", strerror(-result));
        return STATUS_FAILED;
    }
    if (WIFSIGNALED(status) && !run->has_told_of_signal)
        console_say("the command was killed by %s", text_for_signal(WTERMSIG(status)).text);
    return WIFSIGNALED(status) ? SIGNALLED_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
}

int run_abandon(struct run *run) {
    // A command still in its first ptrace stop has been killed; one sampled for --hot is running.
    int status, result = ebprof_wait_command(run->profiler, 0, &status);
    if (result == 0 ? WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL : result != -ETIMEDOUT)
        return STATUS_FAILED;
    return wait_command(run) ?: STATUS_FAILED;
}

int run_finish(struct run *run) {
    ebprof_stop(run->profiler);
    tui_close();
    metrics_close(run->metrics);
    run->metrics = NULL;
    report(run);
    pass_signals_on(run);
    wait_detached(run);
    int status = ebprof_command_pid(run->profiler) > 0 ? wait_command(run) : STATUS_DONE;
    return status == STATUS_DONE && run->failed ? STATUS_FAILED : status;
}
