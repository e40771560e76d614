#include "console.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "outputs.h"

enum { MOST_MESSAGE_BACKLOG = 8 << 20 };

static struct outlet *output_outlet, *error_outlet;

static bool same_file(int left_fd, int right_fd) {
    struct stat left, right;
    return fstat(left_fd, &left) == 0 && fstat(right_fd, &right) == 0 &&
           left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

int console_open(struct ebprof_error *error) {
    output_outlet = outlet_open(STDOUT_FILENO);
    error_outlet =
        same_file(STDOUT_FILENO, STDERR_FILENO) ? output_outlet : outlet_open(STDERR_FILENO);
    if (!output_outlet || !error_outlet)
        return fail(error, -EAGAIN, "cannot start a thread; check 'ulimit -a' and the free memory");
    return 0;
}

struct outlet *console_outlet(int fd) {
    return fd == STDOUT_FILENO ? output_outlet : error_outlet;
}

void console_say(const char *format, ...) {
    char line[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    compose_message(line, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    bool would_spoil_view = tui_is_open() && isatty(STDERR_FILENO);
    if (!would_spoil_view && outlet_backlog(error_outlet) < MOST_MESSAGE_BACKLOG)
        outlet_write(error_outlet, line, length);
    line[length - 1] = '\0';
    tui_message(line + strlen(MESSAGE_PREFIX));
}

void console_settle(void) {
    outlet_drain(error_outlet, NS_PER_SECOND / 2);
}

int console_write_profile(int fd, const struct ebprof_profile *profile,
                          const struct ebprof_write_options *options, struct ebprof_error *error) {
    struct rendering rendering;
    int result = render(profile, options, &rendering, error);
    if (result >= 0)
        outlet_write(console_outlet(fd), rendering.bytes, rendering.size);
    free(rendering.bytes);
    return result;
}

bool console_reader_gone(int fd) {
    int failure = outlet_failure(console_outlet(fd));
    // A terminal that has hung up gives EIO, as does a failing disk.
    struct stat file;
    if (failure == EIO)
        return fstat(fd, &file) == 0 && S_ISCHR(file.st_mode);
    return failure == EPIPE || failure == ECONNRESET;
}
