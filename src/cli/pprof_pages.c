#include "pprof_pages.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/thread.h"
#include "timing.h"

enum {
    MOST_JOBS = 4,
    USUAL_SECONDS = 30,
    MOST_SECONDS = 600,
    // After a snapshot, the run is left alone for so many times what it took.
    REST_FACTOR = 10,
    LONGEST_REST_SECONDS = 1,
};

static const char index_page[] =
    "<!doctype html>\n<title>/debug/pprof/</title>\n<h1>ebprof</h1>\n<ul>\n"
    "<li><a href=\"/debug/pprof/profile?seconds=30\">profile</a>: where the next seconds go\n"
    "<li><a href=\"/debug/pprof/heap\">heap</a>: live memory, by stack\n"
    "<li><a href=\"/debug/pprof/allocs\">allocs</a>: the same, for its allocations\n"
    "<li><a href=\"/metrics\">metrics</a>: counters for Prometheus\n</ul>\n";

struct job {
    struct pprof_pages *pages;
    struct MHD_Connection *connection; // NULL for a free place.
    int socket_fd;
    unsigned seconds; // 0 for the heap.
    pthread_t thread;
    bool running;

    // Its thread has these to itself until it ends.
    struct rendering body;
    const char *lack; // What the run does not record.
};

struct pprof_pages {
    int wanted_fd, resumed_fd, stop_fd;
    struct job jobs[MOST_JOBS];

    pthread_mutex_t lock; // Guards the rest.
    pthread_cond_t supplied;
    struct order {
        bool wanted;
        struct ebprof_profile *snapshot;
    } orders[MOST_JOBS];
    uint64_t rested_ns;
    bool stopped;
};

struct pprof_pages *pprof_pages_new(int wanted_fd, int resumed_fd, int stop_fd) {
    struct pprof_pages *pages = malloc(sizeof *pages);
    if (pages)
        *pages = (struct pprof_pages){.wanted_fd = wanted_fd,
                                      .resumed_fd = resumed_fd,
                                      .stop_fd = stop_fd,
                                      .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .supplied = PTHREAD_COND_INITIALIZER};
    return pages;
}

// False if the client left or the run ended first.
static bool wait_until(const struct job *job, uint64_t deadline_ns) {
    struct pollfd events[] = {{job->pages->stop_fd, POLLIN, 0}, {job->socket_fd, POLLRDHUP, 0}};
    while (clock_now_ns() < deadline_ns)
        if (poll(events, COUNT_OF(events), ms_until(deadline_ns)) > 0)
            return false;
    return true;
}

// NULL if there is none to be had.
static struct ebprof_profile *await_snapshot(const struct job *job) {
    struct pprof_pages *pages = job->pages;
    struct order *order = &pages->orders[job - pages->jobs];
    pthread_mutex_lock(&pages->lock);
    *order = (struct order){.wanted = true};
    eventfd_write(pages->wanted_fd, 1);
    while (order->wanted && !pages->stopped)
        pthread_cond_wait(&pages->supplied, &pages->lock);
    struct ebprof_profile *snapshot = order->snapshot;
    pthread_mutex_unlock(&pages->lock);
    return snapshot;
}

void pprof_pages_supply(struct pprof_pages *pages, struct ebprof *profiler) {
    for (struct order *order = pages->orders; order < pages->orders + MOST_JOBS; order++) {
        pthread_mutex_lock(&pages->lock);
        bool wanted = order->wanted;
        pthread_mutex_unlock(&pages->lock);
        if (!wanted)
            continue;
        uint64_t began_ns = clock_now_ns();
        struct ebprof_profile *snapshot = NULL;
        ebprof_snapshot(profiler, &snapshot, NULL);
        uint64_t now_ns = clock_now_ns();
        pthread_mutex_lock(&pages->lock);
        *order = (struct order){.snapshot = snapshot};
        pages->rested_ns =
            MAX(pages->rested_ns, now_ns) +
            MIN(REST_FACTOR * (now_ns - began_ns), LONGEST_REST_SECONDS * NS_PER_SECOND);
        pthread_cond_broadcast(&pages->supplied);
        pthread_mutex_unlock(&pages->lock);
    }
}

// A continuous profiler stores every type of sample that it is given, so each page has only its
// own.
static void render_page(struct job *job, const struct ebprof_profile *profile) {
    struct ebprof_profile view = *profile;
    bool of_heap = job->seconds == 0;
    if (of_heap || view.has_samples)
        view.functions.count = view.tree.count = 0;
    if (of_heap) {
        view.has_samples = false;
        view.samples.count = 0;
    } else {
        view.heap = NULL;
    }
    struct ebprof_write_options options = {.size = sizeof options, .format = EBPROF_FORMAT_PPROF};
    render(&view, &options, &job->body, &(struct ebprof_error){0});
}

static void record(struct job *job, const struct ebprof_profile *start) {
    if (!wait_until(job, clock_now_ns() + job->seconds * NS_PER_SECOND))
        return;
    struct ebprof_profile *end = await_snapshot(job), *interval = NULL;
    if (end && ebprof_profile_interval(start, end, &interval, NULL) >= 0)
        render_page(job, interval);
    ebprof_profile_free(interval);
    ebprof_profile_free(end);
}

static void resume(const struct job *job) {
    MHD_resume_connection(job->connection);
    eventfd_write(job->pages->resumed_fd, 1);
}

static void *work(void *context) {
    struct job *job = context;
    pthread_mutex_lock(&job->pages->lock);
    uint64_t rested_ns = job->pages->rested_ns;
    pthread_mutex_unlock(&job->pages->lock);
    struct ebprof_profile *now = wait_until(job, rested_ns) ? await_snapshot(job) : NULL;
    if (now && job->seconds == 0 && !now->heap)
        job->lack = "This run does not record the heap; start ebprof with --heap.\n";
    else if (now && job->seconds == 0)
        render_page(job, now);
    else if (now && !now->has_samples && now->functions.count == 0)
        job->lack = "This run records no time; start ebprof with --sample.\n";
    else if (now)
        record(job, now);
    ebprof_profile_free(now);
    resume(job);
    return NULL;
}

static struct job *job_of(struct pprof_pages *pages, const struct MHD_Connection *connection) {
    for (struct job *job = pages->jobs; job < pages->jobs + MOST_JOBS; job++)
        if (job->connection == connection)
            return job;
    return NULL;
}

static void join(struct job *job) {
    if (job->running)
        pthread_join(job->thread, NULL);
    job->running = false;
}

static enum MHD_Result deliver(struct job *job) {
    join(job);
    struct MHD_Connection *connection = job->connection;
    const char *lack = job->lack;
    struct MHD_Response *response = http_response("application/octet-stream", job->body);
    *job = (struct job){0};
    if (lack)
        return http_answer(connection, MHD_HTTP_NOT_FOUND, HTTP_TEXT, lack);
    if (!response)
        return http_answer(connection, MHD_HTTP_SERVICE_UNAVAILABLE, HTTP_TEXT,
                           "No profile was made: the run has ended, or is short of memory.\n");
    enum MHD_Result result = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result begin(struct pprof_pages *pages, struct MHD_Connection *connection,
                             unsigned seconds) {
    // `stopped` changes only once the server's thread has ended.
    struct job *job = pages->stopped ? NULL : job_of(pages, NULL);
    if (!job)
        return http_answer(connection, MHD_HTTP_SERVICE_UNAVAILABLE, HTTP_TEXT,
                           "Too many profiles are being made; try again.\n");
    *job = (struct job){.pages = pages,
                        .connection = connection,
                        .socket_fd = http_socket(connection),
                        .seconds = seconds};
    MHD_suspend_connection(connection);
    job->running = thread_start(&job->thread, work, job) == 0;
    if (!job->running)
        resume(job);
    return MHD_YES;
}

// 0 if it is not valid.
static unsigned parse_seconds(const char *text) {
    if (!text)
        return USUAL_SECONDS;
    unsigned long seconds = text[strspn(text, "0123456789")] ? 0 : strtoul(text, NULL, 10);
    return seconds <= MOST_SECONDS ? (unsigned)seconds : 0;
}

enum MHD_Result pprof_pages_answer(struct pprof_pages *pages, struct MHD_Connection *connection,
                                   const char *page, uint64_t *extra_ns) {
    struct job *finished = job_of(pages, connection);
    if (finished)
        return deliver(finished);
    if (!*page || strcmp(page, "/") == 0)
        return http_answer(connection, MHD_HTTP_OK, "text/html; charset=utf-8", index_page);
    const char *given = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "seconds");
    if (strcmp(page, "/heap") == 0 || strcmp(page, "/allocs") == 0)
        return given ? http_answer(connection, MHD_HTTP_BAD_REQUEST, HTTP_TEXT,
                                   "The heap takes no seconds; fetch it twice, and compare the "
                                   "two with pprof's -diff_base.\n")
                     : begin(pages, connection, 0);
    if (strcmp(page, "/profile") != 0)
        return http_answer(connection, MHD_HTTP_NOT_FOUND, HTTP_TEXT,
                           "No such profile; " PPROF_PATH "/ lists them.\n");
    unsigned seconds = parse_seconds(given);
    if (seconds == 0)
        return http_answer(connection, MHD_HTTP_BAD_REQUEST, HTTP_TEXT,
                           "seconds must be a whole number from 1 to 600.\n");
    *extra_ns = seconds * NS_PER_SECOND;
    return begin(pages, connection, seconds);
}

void pprof_pages_forget(struct pprof_pages *pages, struct MHD_Connection *closed) {
    struct job *job = job_of(pages, closed);
    if (!job)
        return;
    join(job);
    free(job->body.bytes);
    *job = (struct job){0};
}

void pprof_pages_stop(struct pprof_pages *pages) {
    pthread_mutex_lock(&pages->lock);
    pages->stopped = true;
    pthread_cond_broadcast(&pages->supplied);
    pthread_mutex_unlock(&pages->lock);
    for (struct job *job = pages->jobs; job < pages->jobs + MOST_JOBS; job++)
        join(job);
}
