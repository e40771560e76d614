// The command that a run has started. It waits in a ptrace stop whenever it has new code, until
// that code has its probes. One stop is served at a time.
#ifndef EBPROF_SESSION_COMMAND_H
#define EBPROF_SESSION_COMMAND_H

#include "session/intake.h"
#include "target/launch.h"

struct command;

// Leaves it stopped at its exec, and read. `file_limit` is its soft RLIMIT_NOFILE.
int command_start(struct intake *intake, uint64_t file_limit, struct command **made,
                  struct ebprof_error *error);

// A command that still runs is left running.
void command_free(struct command *command);

struct launch *command_launch(const struct command *command);
bool command_has_ended(const struct command *command);

struct breakpoints *command_breakpoints(const struct command *command);

// As launch_wait(). Some time after command_end(), this is also what lets the command go.
int command_wait(struct command *command, int timeout_ms, int *status);

// Once the programs are loaded.
void command_connect(struct command *command);

// Whether its loader has yet to map the libraries. The second lets it do so, and stops it there.
bool command_is_starting(const struct command *command);
int command_await_libraries(struct command *command, struct ebprof_error *error);

bool command_is_stopped(const struct command *command);

// Whether it is stopped after a check of its own code, and so well into its work.
bool command_has_checked_its_code(const struct command *command);

// Takes the next stop, if one waits. Returns its process until that has been read; otherwise 0.
int command_take_stop(struct command *command);

// Reads the process of the stop that was taken. Not while the reconciler is busy.
int command_read_stopped(struct command *command, struct ebprof_error *error);

// Lets the stopped thread, if there is one that has been read, go on.
void command_release(struct command *command);

// At the end of a run: notes how the command ended, if it has, and stops it no more. It stays
// traced for as long as it may be copying breakpoints.
void command_end(struct command *command);

// After a start that has failed: kills it if it is still stopped, and otherwise lets it go.
void command_abandon(struct command *command);

#endif
