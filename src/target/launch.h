// Starts a command, and holds it whenever it has new code that needs probes.
//
// A thread of the launcher traces the command with PTRACE_SEIZE and sets no breakpoints of its
// own, so the command runs on if ebprof is killed. It also saves the command from copies of the
// kernel's breakpoints; see breakpoints.h.
#ifndef EBPROF_TARGET_LAUNCH_H
#define EBPROF_TARGET_LAUNCH_H

#include "target/breakpoints.h"

struct launch;

enum stop_reason {
    STOP_AT_EXEC,   // Before the first instruction of a new program.
    STOP_AT_LOADER, // A BPF program at the loader's hook has sent the thread a hold signal.
    STOP_AT_EXIT,   // The process still has its memory. Only with `breakpoints`.
};

struct ptrace_stop {
    enum stop_reason reason;
    int pid, tid;
    struct run_address position;
};

struct launch_options {
    struct ebprof_strings command;
    bool follow;         // Trace its descendants too.
    uint64_t file_limit; // Its soft RLIMIT_NOFILE; 0 for ours.

    // Called on the launcher's thread when a traced thread gets SIGURG, SIGWINCH or SIGCHLD from
    // the kernel. True means that it was a hold signal, which is then not delivered.
    bool (*claim_signal)(int tid, int signal, void *context);
    void *context;

    struct breakpoints *breakpoints; // May be NULL. They must outlast the launch.
};

// Returns once the command's first STOP_AT_EXEC can be taken. The command starts with no signal
// blocked, and none of ebprof's descriptors.
int launch_start(const struct launch_options *options, struct launch **launch,
                 struct ebprof_error *error);
int launch_pid(const struct launch *launch);

// Readable when there is a hold to take, and from the command's end until launch_wait() has
// given its status.
int launch_fd(const struct launch *launch);

// Takes a hold, waiting up to `timeout_ms` for one. Its thread stays stopped until it is released.
bool launch_take_stop(struct launch *launch, int timeout_ms, struct ptrace_stop *stop);
void launch_release(struct launch *launch, const struct ptrace_stop *stop);

// For a command that may trace its children itself. From the next release on, those that are not
// followed are never traced; otherwise they are for their first second, or until they exec.
void launch_leave_children(struct launch *launch);

// Releases every hold, and makes no more. Copies of breakpoints are still restored.
void launch_stop_holding(struct launch *launch);

// Restores the copies that it can find, releases every hold and stops tracing, for good.
void launch_let_go(struct launch *launch);

// Kills and reaps the command. Only for one that is still held at its start.
void launch_abort(struct launch *launch);

// 0 and the status that waitpid() gave, or -ETIMEDOUT. A timeout of -1 waits for ever.
int launch_wait(struct launch *launch, int timeout_ms, int *status);

// Lets go, and frees. A command that still runs is left running.
void launch_free(struct launch *launch);

#endif
