// Errors, exit statuses and messages on standard error.
#ifndef EBPROF_CLI_MESSAGE_H
#define EBPROF_CLI_MESSAGE_H

#include <stdarg.h>

#include "base/error.h"
#include "base/list.h"
#include "ebprof.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_REGRESSION = 3,
};

#define MESSAGE_PREFIX "ebprof: "
enum { MESSAGE_SIZE = 4096 };

// The arguments of all of these may be untrusted: the text is made printable.

// Makes the line "ebprof: TEXT\n".
void compose_message(char line[MESSAGE_SIZE], const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

typedef void say_fn(const char *format, ...) PRINTF_LIKE(1);

// Writes a message, and waits until standard error has taken it.
say_fn say;

// Says what went wrong, and returns the exit status for it.
int complain(const struct ebprof_error *error);

// Flushes standard output. Returns `status`, or STATUS_FAILED if some of the output was lost.
int finish_stdout(int status);

#endif
