#include "format/heap_log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "format/file.h"

enum {
    NAME_BYTES = 1028, // A label may need four for each of its own.
    LINE_BYTES = 1 << 18,
    FLUSH_BYTES = 1 << 16,
    READER_PATIENCE_MS = 5,
};

struct heap_log {
    struct saved_file file; // Until the first flush.
    int fd;
    uint64_t lost;
    struct ebprof_error trouble;
    bool mid_line; // A pipe has taken the start of the buffer's first line.
    bool stalled;  // A wait for its reader has timed out, so writes do not wait any more.
    size_t used;
    char buffer[FLUSH_BYTES + 2 * LINE_BYTES];
};

int heap_log_open(const char *path, struct heap_log **log, struct ebprof_error *error) {
    struct heap_log *opened = calloc(1, sizeof *opened);
    if (!opened)
        return fail_memory(error);
    int status = file_begin(&opened->file, strcmp(path, "-") == 0 ? "/dev/stdout" : path, error);
    if (!status && (opened->fd = fcntl(fileno(opened->file.stream), F_DUPFD_CLOEXEC, 0)) < 0) {
        status = file_fail(path, -errno, error);
        file_abandon(&opened->file);
    }
    if (status) {
        free(opened);
        return status;
    }
    fcntl(opened->fd, F_SETFL, fcntl(opened->fd, F_GETFL) | O_NONBLOCK | O_APPEND);
    *log = opened;
    return 0;
}

void heap_log_close(struct heap_log *log) {
    if (!log)
        return;
    if (log->file.stream)
        file_abandon(&log->file);
    else
        heap_log_flush(log);
    close(log->fd);
    free(log);
}

// A closed pipe or a limit on file size must not end the caller's process.
static ssize_t write_quietly(int fd, const char *bytes, size_t size) {
    sigset_t fatal, before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    ssize_t written = write(fd, bytes, size);
    if (written < 0)
        written = -errno;
    if (written == -EPIPE || written == -EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return written;
}

static size_t write_buffer(struct heap_log *log) {
    size_t done = 0;
    while (done < log->used) {
        ssize_t written = write_quietly(log->fd, log->buffer + done, log->used - done);
        struct pollfd room = {.fd = log->fd, .events = POLLOUT};
        if (written > 0) {
            done += (size_t)written;
            log->stalled = false;
        } else if (written != -EAGAIN || log->stalled || poll(&room, 1, READER_PATIENCE_MS) <= 0) {
            log->stalled = written == -EAGAIN;
            error_set(&log->trouble, -EIO, false, "%s lacks these lines (%s); the totals are whole",
                      log->file.path,
                      log->stalled ? "its reader was too slow" : strerror((int)-written));
            break;
        }
    }
    return done;
}

static bool take_back(int fd, size_t bytes) {
    off_t end = lseek(fd, 0, SEEK_END);
    return end >= (off_t)bytes && ftruncate(fd, end - (off_t)bytes) == 0;
}

// Every line that is in the file is whole: one that was cut is taken back, or finished later.
void heap_log_flush(struct heap_log *log) {
    if (log->file.stream)
        file_commit(&log->file, &log->trouble);
    size_t done = write_buffer(log), kept = 0;
    const char *rest = log->buffer + done, *end = log->buffer + log->used;
    const char *last_break = memrchr(log->buffer, '\n', done);
    size_t begun = last_break ? (size_t)(rest - last_break) - 1 : done;
    log->mid_line = (log->mid_line && !last_break) || (begun && !take_back(log->fd, begun));
    if (log->mid_line)
        kept = (size_t)((const char *)memchr(rest, '\n', (size_t)(end - rest)) + 1 - rest);
    for (const char *at = rest + kept; at < end; at++)
        log->lost += *at == '\n';
    memmove(log->buffer, rest, kept);
    log->used = kept;
}

__attribute__((format(printf, 2, 3))) static void put(struct heap_log *log, const char *format,
                                                      ...) {
    va_list arguments;
    va_start(arguments, format);
    log->used += (size_t)vsnprintf(log->buffer + log->used, sizeof log->buffer - log->used, format,
                                   arguments);
    va_end(arguments);
}

static void put_string(struct heap_log *log, const char *text) {
    char printable[NAME_BYTES], *out = log->buffer + log->used;
    *out++ = '"';
    for (const char *in = ebprof_printable(text, printable, sizeof printable); *in; in++) {
        if (*in == '"' || *in == '\\')
            *out++ = '\\';
        *out++ = *in;
    }
    *out++ = '"';
    log->used = (size_t)(out - log->buffer);
}

static void put_stack(struct heap_log *log, const struct ebprof_stack *stack, size_t line_start) {
    enum { ROOM_FOR_MORE = LINE_BYTES - 4 * NAME_BYTES };
    for (size_t i = 0; i < stack->frames.count && log->used - line_start < ROOM_FOR_MORE; i++) {
        put(log, i ? "," : ",\"stack\":[");
        put_string(log, stack->frames.items[i]->function);
    }
    if (stack->frames.count)
        put(log, "]");
}

static void put_part(struct heap_log *log, const char *key, const char *name, uint64_t live_bytes,
                     uint64_t peak_bytes) {
    put(log, ",\"%s\":", key);
    put_string(log, name);
    put(log, ",\"%s_live_bytes\":%" PRIu64 ",\"%s_peak_bytes\":%" PRIu64, key, live_bytes, key,
        peak_bytes);
}

void heap_log_write(struct heap_log *log, const struct ebprof_event *event, uint64_t site_id,
                    const char *site, const struct ebprof_stack *stack) {
    static const char *const kinds[] = {
        [EBPROF_HEAP_ALLOCATE] = "alloc",
        [EBPROF_HEAP_FREE] = "free",
        [EBPROF_HEAP_UNKNOWN_FREE] = "unknown_free",
        [EBPROF_HEAP_FAILURE] = "failed",
    };
    size_t line_start = log->used;
    put(log,
        "{\"at_ns\":%" PRIu64 ",\"kind\":\"%s\",\"size\":%" PRIu64 ",\"live_bytes\":%" PRIu64
        ",\"pid\":%d,\"thread\":%d,\"address\":\"0x%" PRIx64 "\",\"allocator\":",
        event->at_ns, kinds[event->heap_action], event->bytes, event->live_bytes, event->pid,
        event->tid, event->address);
    put_string(log, event->name);
    if (event->heap_action == EBPROF_HEAP_FREE)
        put(log, ",\"lifetime_ns\":%" PRIu64, event->duration_ns);
    if (event->label)
        put_part(log, "label", event->label, event->label_live_bytes, event->label_peak_bytes);
    if (event->category) {
        put(log, ",\"function\":");
        put_string(log, event->function);
        put_part(log, "category", event->category, event->category_live_bytes,
                 event->category_peak_bytes);
    }
    if (site) {
        put(log, ",\"site_id\":\"%016" PRIx64 "\",\"site\":", site_id);
        put_string(log, site);
    } else {
        put(log, ",\"site_id\":null,\"site\":null");
    }
    put_stack(log, stack, line_start);
    put(log, "}\n");
    if (log->used >= FLUSH_BYTES)
        heap_log_flush(log);
}

uint64_t heap_log_lost(const struct heap_log *log) {
    return log->lost + log->mid_line;
}

const char *heap_log_trouble(const struct heap_log *log) {
    return log->trouble.message;
}
