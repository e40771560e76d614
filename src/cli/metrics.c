#include "metrics.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/thread.h"
#include "http.h"
#include "outputs.h"
#include "ratchet.h"
#include "timing.h"

enum {
    REFRESH_WAIT_SECONDS = 5,
    // A rendering is reused for so many times what it took, which bounds what scrapes can cost.
    REUSE_FACTOR = 10,
    LONGEST_REUSE_SECONDS = 1,
};

struct metrics {
    struct http *server;
    int wanted_fd;
    struct ratchet ratchet;
    pthread_mutex_t lock; // Guards the rest.
    pthread_cond_t answered;
    bool waiting, closing;
    struct rendering fresh; // Until the server takes it.
    uint64_t stale_ns;
};

static bool provide_page(struct rendering *page, void *context) {
    struct metrics *metrics = context;
    pthread_mutex_lock(&metrics->lock);
    bool current = clock_now_ns() < metrics->stale_ns;
    if (!current) {
        struct timespec deadline = clock_after(REFRESH_WAIT_SECONDS * NS_PER_SECOND);
        metrics->waiting = true;
        eventfd_write(metrics->wanted_fd, 1);
        while (metrics->waiting && !metrics->closing &&
               pthread_cond_clockwait(&metrics->answered, &metrics->lock, CLOCK_MONOTONIC,
                                      &deadline) == 0)
            continue;
        current = !metrics->waiting && metrics->fresh.bytes;
    }
    if (current) {
        *page = metrics->fresh;
        metrics->fresh = (struct rendering){0};
    }
    pthread_mutex_unlock(&metrics->lock);
    return current;
}

int metrics_open(const struct endpoint *endpoint, struct metrics **opened,
                 struct ebprof_error *error) {
    struct metrics *metrics = malloc(sizeof *metrics);
    if (!metrics)
        return fail_memory(error);
    *metrics = (struct metrics){
        .wanted_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .answered = PTHREAD_COND_INITIALIZER,
    };
    int result = metrics->wanted_fd < 0
                     ? fail(error, -EMFILE, "cannot listen: %s", strerror(errno))
                     : http_open(endpoint, provide_page, metrics, &metrics->server, error);
    if (result < 0)
        metrics_close(metrics);
    else
        *opened = metrics;
    return result;
}

const char *metrics_url(const struct metrics *metrics) {
    return http_url(metrics->server);
}

int metrics_fd(const struct metrics *metrics) {
    return metrics->wanted_fd;
}

void metrics_refresh(struct metrics *metrics, struct ebprof *profiler,
                     const struct request *request) {
    eventfd_t requests;
    eventfd_read(metrics->wanted_fd, &requests);
    uint64_t began_ns = clock_now_ns();
    struct ebprof_write_options options = write_options(request, EBPROF_FORMAT_PROMETHEUS, -1);
    struct ebprof_profile *profile = NULL;
    struct rendering page = {0};
    struct ebprof_error error;
    if (ebprof_snapshot(profiler, &profile, &error) >= 0 &&
        ratchet_apply(&metrics->ratchet, profile))
        render(profile, &options, &page, &error);
    ebprof_profile_free(profile);
    uint64_t now_ns = clock_now_ns();
    uint64_t reuse_ns =
        MIN(REUSE_FACTOR * (now_ns - began_ns), LONGEST_REUSE_SECONDS * NS_PER_SECOND);

    pthread_mutex_lock(&metrics->lock);
    free(metrics->fresh.bytes);
    metrics->fresh = page;
    metrics->stale_ns = page.bytes ? now_ns + reuse_ns : 0;
    metrics->waiting = false;
    pthread_cond_signal(&metrics->answered);
    pthread_mutex_unlock(&metrics->lock);
}

void metrics_close(struct metrics *metrics) {
    if (!metrics)
        return;
    pthread_mutex_lock(&metrics->lock);
    metrics->closing = true;
    pthread_cond_signal(&metrics->answered);
    pthread_mutex_unlock(&metrics->lock);
    http_close(metrics->server);
    if (metrics->wanted_fd >= 0)
        close(metrics->wanted_fd);
    ratchet_clear(&metrics->ratchet);
    free(metrics->fresh.bytes);
    free(metrics);
}
