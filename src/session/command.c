#include "session/command.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "binary/linking.h"
#include "kernel/control.h"
#include "session/feature.h"
#include "session/reconciler.h"
#include "target/process_scan.h"

enum { STOP_WAIT_MS = 20, SETTLING_US = 100000, EXIT_WAIT_MS = 1000 };

// How long a program may take from reading its code to running the copy.
#define COPYING_NS NS_PER_SECOND

struct command {
    const struct session *session;
    struct intake *intake;
    struct launch *launch;
    struct breakpoints *breakpoints;
    _Atomic(struct programs *) programs; // For the launcher's thread.
    struct ptrace_stop stop;
    bool is_stopped, is_read;
    bool is_complete;        // It need not be traced once it is released.
    bool has_started_late;   // At the stop that was taken.
    uint64_t probes_seen_at; // From the end of the run until it is let go.
};

static bool claim_signal(int tid, int signal, void *context) {
    struct programs *programs = atomic_load(&((struct command *)context)->programs);
    return programs && control_claim_stop_signal(programs, tid, signal);
}

static const char *name_of(const struct command *command) {
    return command->session->request->options.command.items[0];
}

static void let_go(struct command *command) {
    if (atomic_load(&command->programs))
        control_set_tracing(command->session->programs, false);
    command->is_stopped = false;
    command->probes_seen_at = 0;
    launch_let_go(command->launch);
}

// What matters in it shows only once it runs.
static int run_freely(struct command *command, struct ebprof_error *error) {
    let_go(command);
    usleep(SETTLING_US);
    struct target *target = targets_add(command->session->targets, launch_pid(command->launch));
    int status = target ? intake_read(command->intake, target, error) : fail_memory(error);
    return status != -ESRCH
               ? status
               : fail(error, status,
                      "%s ended before it could be sampled; name its functions with -f",
                      name_of(command));
}

int command_start(struct intake *intake, uint64_t file_limit, struct command **made,
                  struct ebprof_error *error) {
    const struct ebprof_options *options = &intake->session->request->options;
    struct command *command = calloc(1, sizeof *command);
    if (!command || !(command->breakpoints = breakpoints_new())) {
        free(command);
        return fail_memory(error);
    }
    command->session = intake->session;
    command->intake = intake;
    struct launch_options launch = {options->command, options->follow, file_limit,
                                    claim_signal,     command,         command->breakpoints};
    int status = launch_start(&launch, &command->launch, error);
    if (status < 0) {
        command_free(command);
        return status;
    }
    *made = command;
    reconciler_record_in(command->session->reconciler, command->breakpoints);
    if (!(command->is_stopped = launch_take_stop(command->launch, -1, &command->stop)))
        return fail(error, -ESRCH, "%s ended before it could start", name_of(command));
    return options->hot ? run_freely(command, error) : command_read_stopped(command, error);
}

void command_free(struct command *command) {
    if (!command)
        return;
    // No copy can get a breakpoint after this.
    if (command->probes_seen_at)
        programs_wait_detached(command->session->programs, -1);
    launch_free(command->launch);
    breakpoints_free(command->breakpoints);
    free(command);
}

struct launch *command_launch(const struct command *command) {
    return command->launch;
}

struct breakpoints *command_breakpoints(const struct command *command) {
    return command->breakpoints;
}

bool command_has_ended(const struct command *command) {
    int ignored;
    return launch_wait(command->launch, 0, &ignored) == 0;
}

bool command_has_checked_its_code(const struct command *command) {
    return command->has_started_late;
}

bool command_is_stopped(const struct command *command) {
    return command->is_stopped;
}

void command_connect(struct command *command) {
    atomic_store(&command->programs, command->session->programs);
    control_set_tracing(command->session->programs, command->is_stopped);
}

// The sanitizers' leak check traces its own process, and fails it if another tracer is there.
static bool traces_itself(const struct address_space *space) {
    list_each (loaded, &space->objects)
        if (object_symbol_named(loaded->object, "__lsan_do_leak_check"))
            return true;
    return false;
}

// Go does so with no import.
static bool may_trace(const struct address_space *space) {
    list_each (loaded, &space->objects)
        if (object_facts(loaded->object)->go || object_imports(loaded->object, "ptrace"))
            return true;
    return false;
}

static bool has_all_its_code(const struct session *session, const struct target *target) {
    return !session->request->options.follow && !catalog_awaited(session->catalog) &&
           target->analysis && !safety_process_traits(target->analysis)->may_get_code;
}

// Any program may copy its code, so it stays traced unless it has a use for ptrace itself.
static void review_tracing(struct command *command, const struct target *target) {
    bool traces = may_trace(target->space);
    if (traces)
        launch_leave_children(command->launch);
    command->is_complete |=
        traces_itself(target->space) || (traces && has_all_its_code(command->session, target));
}

// How often the loader's breakpoint is hit before the program runs: by glibc's loader before and
// after it loads, by musl's and by a static program only after.
static unsigned stops_to_start(const struct address_space *space) {
    list_each (loaded, &space->objects) {
        const char *soname = object_facts(loaded->object)->soname;
        if (loader_breakpoint(space, loaded->object))
            return soname && text_starts_with(soname, "ld-linux") ? 2 : 1;
    }
    return 0;
}

// A loader that is itself the command stops once more, after it has mapped the program alone.
static bool has_only_its_program(const struct target *target) {
    struct process now;
    if (!object_facts(target->space->objects.items[0].object)->soname ||
        object_facts(target->space->objects.items[0].object)->interpreter ||
        process_read(target->pid, &now, NULL) < 0)
        return false;
    size_t files = 0;
    for (size_t i = 0; i < now.mappings.count; i++)
        files += !i || now.mappings.items[i].inode != now.mappings.items[i - 1].inode;
    process_clear(&now);
    return files == 2;
}

static bool has_started(struct target *target, const struct ptrace_stop *stop) {
    const struct address_space *space = target->space;
    if (space->checked_code.end)
        return space_locate(space, stop->position).object == space->objects.items[0].object;
    unsigned needed = stops_to_start(space);
    return ++target->loader_stops > needed ||
           (target->loader_stops == needed && (needed == 1 || !has_only_its_program(target)));
}

static void tell_of_late_start(const struct session *session) {
    journal_note_gap(session->journal, GAP_LATE_PROBES);
    warn(session->journal,
         "the command checks its own code for FIPS 140, so its probes went in only once main.main "
         "had begun; earlier calls are missed");
}

int command_read_stopped(struct command *command, struct ebprof_error *error) {
    command->is_read = true;
    const struct session *session = command->session;
    if (command->stop.reason == STOP_AT_EXIT) {
        const struct target *leaving = targets_find(session->targets, command->stop.pid);
        if (leaving)
            features_call(session->features, process_leaves, leaving);
        return 0;
    }
    struct target *target = targets_add(session->targets, command->stop.pid);
    if (!target)
        return fail_memory(error);
    if (command->stop.reason == STOP_AT_EXEC)
        target->loader_stops = 0;
    else if (target->starting && !has_started(target, &command->stop))
        return 0;
    else if (target->starting && target->space->checked_code.end)
        command->has_started_late = true;
    target->starting = command->stop.reason == STOP_AT_EXEC;
    int status = intake_read(command->intake, target, error);
    if (status == 0 && target->starting && !stops_to_start(target->space)) {
        target->starting = false;
        status = intake_read(command->intake, target, error);
    }
    target->starting &= status == 0;
    if (status == 0 && !target->starting)
        review_tracing(command, target);
    return status;
}

bool command_is_starting(const struct command *command) {
    const struct target *target =
        targets_find(command->session->targets, launch_pid(command->launch));
    return target && target->starting;
}

int command_await_libraries(struct command *command, struct ebprof_error *error) {
    int status = 0;
    while (status == 0 && command_is_starting(command)) {
        if (command->is_stopped)
            launch_release(command->launch, &command->stop);
        if ((command->is_stopped = launch_take_stop(command->launch, STOP_WAIT_MS, &command->stop)))
            status = command_read_stopped(command, error);
        else if (command_has_ended(command))
            status = fail(error, -ESRCH, "%s ended while its libraries were being loaded",
                          name_of(command));
    }
    return status;
}

// Whether nothing can be counted while this thread waits.
static bool stops_all_work(const struct session *session, int pid) {
    struct pids threads = {0};
    bool is_alone = targets_count(session->targets) == 1 && scan_threads(pid, &threads) == 0 &&
                    threads.count == 1;
    list_free(&threads);
    return is_alone || !reconciler_counts_any(session->reconciler);
}

int command_take_stop(struct command *command) {
    if (!command->is_stopped &&
        (command->is_stopped = launch_take_stop(command->launch, 0, &command->stop))) {
        command->is_read = false;
        run_clock_run(command->session->clock,
                      !stops_all_work(command->session, command->stop.pid));
    }
    return command->is_stopped && !command->is_read ? command->stop.pid : 0;
}

void command_release(struct command *command) {
    if (!command->is_stopped || !command->is_read)
        return;
    command->is_stopped = false;
    run_clock_run(command->session->clock, true);
    if (command->stop.reason == STOP_AT_LOADER)
        control_end_stop(command->session->programs, command->stop.tid);
    if (command->has_started_late)
        tell_of_late_start(command->session);
    command->has_started_late = false;
    // Probes that would kill it must really be out.
    bool is_halted = catalog_is_halted(command->session->catalog);
    const struct target *target = targets_find(command->session->targets, command->stop.pid);
    if (is_halted || (target && target->starting && target->space->checked_code.end))
        programs_wait_detached(command->session->programs, -1);
    launch_release(command->launch, &command->stop);
    if (command->is_complete || is_halted)
        let_go(command);
}

void command_end(struct command *command) {
    const struct session *session = command->session;
    control_set_tracing(session->programs, false);
    command->is_stopped = false;
    launch_stop_holding(command->launch);
    command->probes_seen_at = clock_now_ns();
    // A process is gone for us a little before it can be waited for.
    int pid = launch_pid(command->launch), status;
    if (launch_wait(command->launch, targets_find(session->targets, pid) ? 0 : EXIT_WAIT_MS,
                    &status) == 0)
        journal_note_end(session->journal, pid, status, true);
}

void command_abandon(struct command *command) {
    if (command->is_stopped)
        launch_abort(command->launch);
    let_go(command);
}

int command_wait(struct command *command, int timeout_ms, int *status) {
    while (command->probes_seen_at) {
        if (programs_wait_detached(command->session->programs, 0))
            command->probes_seen_at = clock_now_ns();
        if (clock_now_ns() - command->probes_seen_at > COPYING_NS)
            let_go(command);
        if (timeout_ms >= 0 && timeout_ms <= STOP_WAIT_MS)
            break;
        if (launch_wait(command->launch, STOP_WAIT_MS, status) != -ETIMEDOUT)
            break;
        timeout_ms -= timeout_ms < 0 ? 0 : STOP_WAIT_MS;
    }
    return launch_wait(command->launch, timeout_ms, status);
}
