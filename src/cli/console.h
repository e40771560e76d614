// Standard output and error during a run. Only the calls that drain ever wait for a reader.
#ifndef EBPROF_CLI_CONSOLE_H
#define EBPROF_CLI_CONSOLE_H

#include "message.h"
#include "outlet.h"
#include "tui/tui.h"

int console_open(struct ebprof_error *error);

// For STDOUT_FILENO or STDERR_FILENO. They share one if they are one file, to keep their order.
struct outlet *console_outlet(int fd);

// An open view shows the message too.
say_fn console_say;

// Gives standard error a moment to take the messages so far.
void console_settle(void);

int console_write_profile(int fd, const struct ebprof_profile *profile,
                          const struct ebprof_write_options *options, struct ebprof_error *error);

// Whether a write to `fd` has found that nobody reads it any more.
bool console_reader_gone(int fd);

#endif
