#include "message.h"

#include <string.h>

void compose_message(char line[MESSAGE_SIZE], const char *format, va_list arguments) {
    char text[MESSAGE_SIZE], safe[MESSAGE_SIZE - sizeof MESSAGE_PREFIX - 1];
    vsnprintf(text, sizeof text, format, arguments);
    snprintf(line, MESSAGE_SIZE, MESSAGE_PREFIX "%s\n", ebprof_printable(text, safe, sizeof safe));
}

void say(const char *format, ...) {
    char line[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    compose_message(line, format, arguments);
    va_end(arguments);
    fputs(line, stderr);
}

int complain(const struct ebprof_error *error) {
    say("%s", error->message);
    return error->usage ? STATUS_USAGE : STATUS_FAILED;
}

int finish_stdout(int status) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (errno == EPIPE)
        return status;
    say("cannot write to standard output: %s", strerror(errno));
    return STATUS_FAILED;
}
