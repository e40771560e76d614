#include "kernel/closer.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/thread.h"
#include "kernel/shelter.h"

// A link's probes cost the target until its turn comes, and a budget takes out hundreds at once.
enum { MAX_WORKERS = 512, IDLE_MS = 100 };

struct waiting_link {
    int fd;
    size_t probes;
};

struct closer {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_progress;
    LIST(struct waiting_link) queue;
    size_t next; // In the queue. Links close in the order in which they came.
    size_t probes, idle_workers, worker_count;
    pthread_t last_worker; // The latest to end. Each is joined by the next, or by closer_free().
    bool has_last_worker, ending;
};

struct closer *closer_new(void) {
    struct closer *closer = calloc(1, sizeof *closer);
    if (!closer)
        return NULL;
    pthread_mutex_init(&closer->lock, NULL);
    pthread_cond_init(&closer->has_work, NULL);
    pthread_cond_init(&closer->has_progress, NULL);
    return closer;
}

// False once there has been none for a while: threads count against limits that a command shares.
static bool await_work(struct closer *closer) {
    struct timespec end = clock_after(IDLE_MS * NS_PER_MS);
    closer->idle_workers++;
    while (!closer->queue.count && !closer->ending &&
           pthread_cond_clockwait(&closer->has_work, &closer->lock, CLOCK_MONOTONIC, &end) == 0)
        continue;
    closer->idle_workers--;
    return closer->queue.count;
}

static void *work(void *argument) {
    struct closer *closer = argument;
    pthread_mutex_lock(&closer->lock);
    while (await_work(closer)) {
        struct waiting_link link = closer->queue.items[closer->next++];
        if (closer->next == closer->queue.count)
            closer->next = closer->queue.count = 0;
        pthread_mutex_unlock(&closer->lock);
        shelter_close(link.fd);
        pthread_mutex_lock(&closer->lock);
        closer->probes -= link.probes;
        pthread_cond_broadcast(&closer->has_progress);
    }
    pthread_t earlier = closer->last_worker;
    bool has_earlier = closer->has_last_worker;
    closer->last_worker = pthread_self();
    closer->has_last_worker = true;
    closer->worker_count--;
    pthread_cond_broadcast(&closer->has_progress);
    pthread_mutex_unlock(&closer->lock);
    if (has_earlier)
        pthread_join(earlier, NULL);
    return NULL;
}

void closer_add(struct closer *closer, int link, size_t probes) {
    pthread_t worker;
    pthread_mutex_lock(&closer->lock);
    if (closer->queue.count - closer->next >= closer->idle_workers &&
        closer->worker_count < MAX_WORKERS && thread_start(&worker, work, closer) == 0)
        closer->worker_count++;
    bool queued =
        closer->worker_count && list_push(&closer->queue, (struct waiting_link){link, probes});
    if (queued) {
        closer->probes += probes;
        pthread_cond_signal(&closer->has_work);
    }
    pthread_mutex_unlock(&closer->lock);
    if (!queued)
        shelter_close(link);
}

size_t closer_wait(struct closer *closer, int timeout_ms) {
    struct timespec end = clock_after(timeout_ms > 0 ? (uint64_t)timeout_ms * NS_PER_MS : 0);
    pthread_mutex_lock(&closer->lock);
    int status = 0;
    while (closer->probes && status == 0)
        status = timeout_ms < 0 ? pthread_cond_wait(&closer->has_progress, &closer->lock)
                                : pthread_cond_clockwait(&closer->has_progress, &closer->lock,
                                                         CLOCK_MONOTONIC, &end);
    size_t probes = closer->probes;
    pthread_mutex_unlock(&closer->lock);
    return probes;
}

void closer_free(struct closer *closer) {
    if (!closer)
        return;
    pthread_mutex_lock(&closer->lock);
    closer->ending = true;
    pthread_cond_broadcast(&closer->has_work);
    while (closer->worker_count)
        pthread_cond_wait(&closer->has_progress, &closer->lock);
    pthread_mutex_unlock(&closer->lock);
    if (closer->has_last_worker)
        pthread_join(closer->last_worker, NULL);
    pthread_cond_destroy(&closer->has_work);
    pthread_cond_destroy(&closer->has_progress);
    pthread_mutex_destroy(&closer->lock);
    list_free(&closer->queue);
    free(closer);
}
