#include "run.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "actions.h"
#include "console.h"
#include "signals.h"
#include "timing.h"

// The view opens empty, and should not stay so for a whole interval.
#define FIRST_VIEW_NS (NS_PER_SECOND / 4)

static bool has_command(const struct run *run) {
    return run->request->profiler.command.count;
}

static bool wants_view(const struct run *run) {
    return run->table_fd == STDOUT_FILENO && !run->request->plain && run->request->interval_ns &&
           isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

static void print_event(const struct ebprof_event *event, void *context) {
    (void)context;
    console_say("%s%s", event->kind == EBPROF_EVENT_WARNING ? "warning: " : "", event->message);
}

// Before uprobe_multi, each probe takes descriptors of its own.
static void raise_file_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

// Outputs turn these options on too, so only the command knows whether the user gave them.
static void warn_of_idle_options(const struct ebprof_options *given) {
    bool functions = given->functions.count || given->hot || given->root || given->groups.count ||
                     given->by.count || given->values.count ||
                     !(given->heap || given->spans.count || given->marks.count);
    if (!functions && (given->tree || given->record_calls))
        console_say("warning: %s has no effect without a timed function; name one with -f",
                    given->tree ? "--tree" : "--record-calls");
}

// All that can be refused without touching the target comes first.
static int attach(struct run *run, struct ebprof_error *error) {
    const struct request *request = run->request;
    struct ebprof_options options = request->profiler;
    outputs_require(&run->outputs, &options);
    struct ebprof_listener_options listener = {
        .size = sizeof listener,
        .kinds =
            EBPROF_EVENT_WARNING | EBPROF_EVENT_STATUS | (request->verbose ? EBPROF_EVENT_PLAN : 0),
        .callback = print_event,
    };
    int result = ebprof_new(&options, &run->profiler, error);
    if (result < 0)
        return result;
    warn_of_idle_options(&request->profiler);
    raise_file_limit(); // Only now: the profiler has noted the limit that a command should get.
    result = outputs_check(&run->outputs, error);
    if (result >= 0 && request->listen.host[0])
        result = metrics_open(&request->listen, &run->metrics, error);
    if (result >= 0)
        result = ebprof_subscribe(run->profiler, &listener, error);
    return result < 0 ? result : ebprof_start(run->profiler, error);
}

static void handle_signal(struct run *run, const struct arrival *arrival) {
    switch (arrival->number) {
    case SIGUSR1:
        live_toggle_pause(run);
        break;
    case SIGUSR2:
        live_reset(run);
        break;
    case SIGWINCH:
        tui_resize();
        break;
    case SIGTSTP:
        tui_suspend();
        signals_stop_process();
        tui_resume(); // No SIGCONT comes to an orphaned job, which is not stopped.
        break;
    case SIGCONT:
        tui_resume();
        break;
    default:
        run->ending = true;
    }
}

// A signal from during the start-up may be older than the command, which then has not had it.
static void handle_signals(struct run *run, bool from_start_up) {
    struct arrival arrival;
    while (signals_take(run->signal_fd, &arrival)) {
        handle_signal(run, &arrival);
        if (arrival.ends_run && (from_start_up || !arrival.from_terminal))
            run->signal_for_command = arrival.number;
    }
}

static void poll_profiler(struct run *run) {
    struct ebprof_error error;
    if (ebprof_poll(run->profiler, 0, &error) < 0) {
        tui_close();
        console_say("%s", error.message);
        run->ending = run->failed = true;
    }
    run->ending |= ebprof_get_state(run->profiler) == EBPROF_STATE_TARGETS_EXITED;
}

static void wait_and_handle(struct run *run, uint64_t deadline_ns) {
    enum { PROFILER, SIGNALS, KEYS, SCRAPE, OUTPUT_FAILURE };
    struct outlet *output = console_outlet(STDOUT_FILENO);
    struct pollfd events[] = {
        [PROFILER] = {ebprof_fd(run->profiler), POLLIN, 0},
        [SIGNALS] = {run->signal_fd, POLLIN, 0},
        [KEYS] = {tui_wants_input() ? STDIN_FILENO : -1, POLLIN, 0},
        [SCRAPE] = {run->metrics ? metrics_fd(run->metrics) : -1, POLLIN, 0},
        [OUTPUT_FAILURE] = {outlet_failure(output) ? -1 : outlet_failure_fd(output), POLLIN, 0},
    };
    // A command shares standard output, and decides for itself what to do when the reader goes.
    run->ending |= !has_command(run) && console_reader_gone(STDOUT_FILENO);
    if (run->ending || poll(events, COUNT_OF(events), ms_until(deadline_ns)) <= 0)
        return;
    if (events[SIGNALS].revents)
        handle_signals(run, false);
    if (events[PROFILER].revents)
        poll_profiler(run);
    if (events[KEYS].revents)
        live_handle_keys(run);
    if (events[SCRAPE].revents)
        metrics_refresh(run->metrics, run->profiler, run->request);
}

static uint64_t after(uint64_t from_ns, uint64_t period_ns) {
    return period_ns ? from_ns + period_ns : NEVER;
}

static void drive(struct run *run) {
    uint64_t interval_ns = run->request->interval_ns;
    uint64_t began_ns = clock_now_ns();
    uint64_t end_ns = after(began_ns, run->request->duration_ns);
    uint64_t summary_ns =
        after(began_ns, tui_is_open() ? MIN(interval_ns, FIRST_VIEW_NS) : interval_ns);
    handle_signals(run, true);
    if (!run->ending)
        poll_profiler(run);
    while (!run->ending) {
        wait_and_handle(run, MIN(end_ns, summary_ns));
        run->ending |= clock_now_ns() >= end_ns;
        if (run->ending || clock_now_ns() < summary_ns)
            continue;
        live_summarize(run);
        summary_ns += interval_ns;
        if (summary_ns < clock_now_ns())
            summary_ns = after(clock_now_ns(), interval_ns);
    }
}

static int profile(struct run *run) {
    struct ebprof_error error;
    struct start_guard guard;
    start_guard_begin(&guard);
    int result = attach(run, &error);
    start_guard_end(&guard);
    // If SIGCHLD stayed ignored, the kernel would discard the command's exit status. The command
    // has inherited the old action by now.
    signal(SIGCHLD, SIG_DFL);
    if (result < 0) {
        console_say("%s", error.message);
        return error.usage ? STATUS_USAGE : run->profiler ? run_abandon(run) : STATUS_FAILED;
    }
    if (run->metrics)
        console_say("serving %s", metrics_url(run->metrics));
    console_say("attached: %s", ebprof_summary(run->profiler));
    console_settle(); // Before the command or the view writes to the same terminal.
    if (wants_view(run))
        live_open_view(run);
    drive(run);
    return run_finish(run);
}

static int prepare(struct run *run, struct ebprof_error *error) {
    int result = outputs_resolve(run->request, &run->outputs, error);
    if (result < 0)
        return result;
    bool output_taken =
        has_command(run) || run->request->json_lines || outputs_standard(&run->outputs);
    run->table_fd = output_taken ? STDERR_FILENO : STDOUT_FILENO;
    run->signal_fd = signals_open(wants_view(run), error);
    return run->signal_fd < 0 ? run->signal_fd : console_open(error);
}

int action_profile(const struct request *request) {
    struct run run = {.request = request};
    struct ebprof_error error;
    int status;
    if (prepare(&run, &error) < 0) {
        status = complain(&error);
    } else {
        status = profile(&run);
        console_settle();
    }
    metrics_close(run.metrics);
    ebprof_free(run.profiler);
    ebprof_profile_free(run.whole);
    ebprof_profile_free(run.interval);
    free(run.outputs.items);
    return status;
}
