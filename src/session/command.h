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

// Once the programs are loaded.
void command_connect(struct command *command);

// Whether its loader has yet to map the libraries. The second lets it do so, and stops it there.
bool command_is_starting(const struct command *command);
int command_await_libraries(struct command *command, struct ebprof_error *error);

bool command_is_stopped(const struct command *command);

// Takes the next stop, if one waits. Returns its process until that has been read; otherwise 0.
int command_take_stop(struct command *command);

// Reads the process of the stop that was taken. Not while the reconciler is busy.
int command_read_stopped(struct command *command, struct ebprof_error *error);

// Lets the stopped thread, if there is one that has been read, go on.
void command_release(struct command *command);

// Stops tracing it. With `kills`, one that has never been released is killed instead.
void command_let_go(struct command *command, bool kills);

#endif
