#include "outlet.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/thread.h"
#include "timing.h"

struct chunk {
    STAILQ_ENTRY(chunk) link;
    size_t size;
    char bytes[];
};

struct outlet {
    int fd, failure_fd;
    pthread_mutex_t lock; // Guards the rest.
    pthread_cond_t changed;
    STAILQ_HEAD(, chunk) queue;
    uint64_t progress_ns; // When the reader last took something, or had nothing to take.
    // These two can be read without the lock.
    _Atomic size_t backlog;
    _Atomic int failure;
};

static void record_failure(struct outlet *outlet, int failure) {
    outlet->failure = failure;
    eventfd_write(outlet->failure_fd, 1);
}

// Returns 0 or an errno.
static int write_fully(int fd, const char *bytes, size_t size) {
    while (size) {
        ssize_t written = write(fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

// Called with the lock held. Small pieces tell a slow reader from a stalled one.
static void send_chunk(struct outlet *outlet, const struct chunk *chunk) {
    for (size_t sent = 0; sent < chunk->size && !outlet->failure; sent += PIPE_BUF) {
        pthread_mutex_unlock(&outlet->lock);
        int failure =
            write_fully(outlet->fd, chunk->bytes + sent, MIN(chunk->size - sent, PIPE_BUF));
        pthread_mutex_lock(&outlet->lock);
        outlet->progress_ns = clock_now_ns();
        if (failure)
            record_failure(outlet, failure);
    }
}

static void *send_queue(void *context) {
    struct outlet *outlet = context;
    pthread_mutex_lock(&outlet->lock);
    for (;;) {
        while (STAILQ_EMPTY(&outlet->queue))
            pthread_cond_wait(&outlet->changed, &outlet->lock);
        struct chunk *chunk = STAILQ_FIRST(&outlet->queue);
        STAILQ_REMOVE_HEAD(&outlet->queue, link);
        send_chunk(outlet, chunk);
        outlet->backlog -= chunk->size;
        free(chunk);
        pthread_cond_broadcast(&outlet->changed);
    }
    return NULL;
}

struct outlet *outlet_open(int fd) {
    struct outlet *outlet = malloc(sizeof *outlet);
    if (!outlet)
        return NULL;
    *outlet = (struct outlet){
        .fd = fd,
        .failure_fd = eventfd(0, EFD_CLOEXEC),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .queue = STAILQ_HEAD_INITIALIZER(outlet->queue),
    };
    pthread_t thread;
    if (outlet->failure_fd >= 0 && thread_start(&thread, send_queue, outlet) == 0) {
        pthread_detach(thread);
        return outlet;
    }
    if (outlet->failure_fd >= 0)
        close(outlet->failure_fd);
    free(outlet);
    return NULL;
}

void outlet_write(struct outlet *outlet, const char *bytes, size_t size) {
    struct chunk *chunk = malloc(sizeof *chunk + size);
    pthread_mutex_lock(&outlet->lock);
    if (chunk) {
        chunk->size = size;
        memcpy(chunk->bytes, bytes, size);
        if (!outlet->backlog)
            outlet->progress_ns = clock_now_ns();
        outlet->backlog += size;
        STAILQ_INSERT_TAIL(&outlet->queue, chunk, link);
        pthread_cond_broadcast(&outlet->changed);
    } else {
        record_failure(outlet, ENOMEM);
    }
    pthread_mutex_unlock(&outlet->lock);
}

size_t outlet_backlog(struct outlet *outlet) {
    return outlet->backlog;
}

bool outlet_drain(struct outlet *outlet, uint64_t patience_ns) {
    uint64_t began_ns = clock_now_ns();
    pthread_mutex_lock(&outlet->lock);
    while (outlet->backlog) {
        uint64_t deadline_ns = MAX(began_ns, outlet->progress_ns) + patience_ns;
        uint64_t now_ns = clock_now_ns();
        if (now_ns >= deadline_ns)
            break;
        struct timespec deadline = clock_after(deadline_ns - now_ns);
        pthread_cond_clockwait(&outlet->changed, &outlet->lock, CLOCK_MONOTONIC, &deadline);
    }
    bool drained = !outlet->backlog;
    pthread_mutex_unlock(&outlet->lock);
    return drained;
}

int outlet_failure(struct outlet *outlet) {
    return outlet->failure;
}

int outlet_failure_fd(const struct outlet *outlet) {
    return outlet->failure_fd;
}
