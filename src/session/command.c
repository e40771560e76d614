#include "session/command.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "binary/linking.h"
#include "kernel/control.h"
#include "session/reconciler.h"
#include "target/process_scan.h"

enum { STOP_WAIT_MS = 20, SETTLING_US = 100000 };

struct command {
    const struct session *session;
    struct intake *intake;
    struct launch *launch;
    _Atomic(struct programs *) programs; // For the launcher's thread.
    struct ptrace_stop stop;
    bool is_stopped, is_read;
    bool is_complete; // It need not be traced once it is released.
};

static bool claim_signal(int tid, int signal, void *context) {
    struct programs *programs = atomic_load(&((struct command *)context)->programs);
    return programs && control_claim_stop_signal(programs, tid, signal);
}

static const char *name_of(const struct command *command) {
    return command->session->request->options.command.items[0];
}

// What matters in it shows only once it runs.
static int run_freely(struct command *command, struct ebprof_error *error) {
    command_let_go(command, false);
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
    if (!command)
        return fail_memory(error);
    command->session = intake->session;
    command->intake = intake;
    struct launch_options launch = {options->command, options->follow, file_limit, claim_signal,
                                    command};
    int status = launch_start(&launch, &command->launch, error);
    if (status < 0) {
        free(command);
        return status;
    }
    *made = command;
    if (!(command->is_stopped = launch_take_stop(command->launch, -1, &command->stop)))
        return fail(error, -ESRCH, "%s ended before it could start", name_of(command));
    return options->hot ? run_freely(command, error) : command_read_stopped(command, error);
}

void command_free(struct command *command) {
    if (command)
        launch_free(command->launch);
    free(command);
}

struct launch *command_launch(const struct command *command) {
    return command->launch;
}

bool command_has_ended(const struct command *command) {
    int ignored;
    return launch_wait(command->launch, 0, &ignored) == 0;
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

static bool has_all_its_code(const struct session *session, const struct target *target) {
    return !session->request->options.follow && !catalog_awaited(session->catalog) &&
           target->analysis && !safety_process_traits(target->analysis)->may_get_code;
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

int command_read_stopped(struct command *command, struct ebprof_error *error) {
    command->is_read = true;
    struct target *target = targets_add(command->session->targets, command->stop.pid);
    if (!target)
        return fail_memory(error);
    if (command->stop.reason == STOP_AT_EXEC)
        target->loader_stops = 0;
    else if (target->starting && ++target->loader_stops < stops_to_start(target->space))
        return 0;
    target->starting = command->stop.reason == STOP_AT_EXEC;
    int status = intake_read(command->intake, target, error);
    if (status == 0 && target->starting && !stops_to_start(target->space)) {
        target->starting = false;
        status = intake_read(command->intake, target, error);
    }
    target->starting &= status == 0;
    command->is_complete |=
        status == 0 && !target->starting &&
        (traces_itself(target->space) || has_all_its_code(command->session, target));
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
    launch_release(command->launch, &command->stop);
    if (command->is_complete)
        command_let_go(command, false);
}

void command_let_go(struct command *command, bool kills) {
    if (atomic_load(&command->programs))
        control_set_tracing(command->session->programs, false);
    if (kills && command->is_stopped)
        launch_abort(command->launch);
    command->is_stopped = false;
    launch_let_go(command->launch);
}
