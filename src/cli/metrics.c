#include "metrics.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "base/thread.h"
#include "pprof_pages.h"
#include "ratchet.h"
#include "socket.h"
#include "timing.h"

enum {
    MOST_CLIENTS = 32,
    SPARE_CLIENTS = 8, // Room for newcomers, each of which displaces the oldest client.
    CLIENT_BYTES = 32 << 10,
    CLIENT_SECONDS = 10, // In all: the library's own timeout starts again with every byte.
    REFRESH_WAIT_SECONDS = 5,
    // A rendering is reused for so many times what it took, which bounds what scrapes can cost.
    REUSE_FACTOR = 10,
    LONGEST_REUSE_SECONDS = 1,
};

struct client {
    struct MHD_Connection *connection; // NULL for a free place.
    uint64_t deadline_ns;
};

struct metrics {
    pthread_t thread;
    bool running;
    int stop_fd, wanted_fd, resumed_fd;
    char url[AUTHORITY_SIZE + sizeof "http:///metrics"];
    struct ratchet ratchet;
    struct pprof_pages *pprof;

    // The server's thread has these to itself.
    struct MHD_Daemon *daemon;
    struct client clients[MOST_CLIENTS];
    bool client_left;

    pthread_mutex_t lock; // Guards the rest.
    pthread_cond_t answered;
    bool waiting, closing;
    struct MHD_Response *page; // Clients that are still reading an older one keep that alive.
    uint64_t stale_ns;
};

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status,
                              const char *text) {
    return http_answer(connection, status, HTTP_TEXT, text);
}

static enum MHD_Result answer_pprof(struct metrics *server, struct MHD_Connection *connection,
                                    const char *page) {
    uint64_t extra_ns = 0;
    enum MHD_Result result = pprof_pages_answer(server->pprof, connection, page, &extra_ns);
    for (size_t i = 0; i < MOST_CLIENTS; i++)
        if (server->clients[i].connection == connection)
            server->clients[i].deadline_ns += extra_ns;
    return result;
}

// Called with the lock held. False means that there is no current page.
static bool await_page(struct metrics *server) {
    if (clock_now_ns() < server->stale_ns)
        return true;
    struct timespec deadline = clock_after(REFRESH_WAIT_SECONDS * NS_PER_SECOND);
    server->waiting = true;
    eventfd_write(server->wanted_fd, 1);
    while (server->waiting && !server->closing &&
           pthread_cond_clockwait(&server->answered, &server->lock, CLOCK_MONOTONIC, &deadline) ==
               0)
        continue;
    return !server->waiting && server->page;
}

// NOLINTBEGIN(readability-non-const-parameter): the library sets the signature.
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state) {
    // NOLINTEND(readability-non-const-parameter)
    (void)version, (void)upload, (void)upload_size, (void)state;
    struct metrics *server = context;
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "This server is read-only.\n");
    if (text_starts_with(path, PPROF_PATH))
        return answer_pprof(server, connection, path + strlen(PPROF_PATH));
    if (strcmp(path, "/metrics") != 0)
        return refuse(connection, MHD_HTTP_NOT_FOUND,
                      "The pages are /metrics and " PPROF_PATH "/.\n");
    pthread_mutex_lock(&server->lock);
    enum MHD_Result result =
        await_page(server)
            ? MHD_queue_response(connection, MHD_HTTP_OK, server->page)
            : refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "No figures yet; try again.\n");
    pthread_mutex_unlock(&server->lock);
    return result;
}

// The library then finds the socket dead, and cleans up.
static void dismiss(struct client *client) {
    int fd = http_socket(client->connection);
    if (fd >= 0) {
        // Without this, the kernel would hold what the client has not read for minutes.
        struct linger discard = {.l_onoff = 1};
        setsockopt(fd, SOL_SOCKET, SO_LINGER, &discard, sizeof discard);
        shutdown(fd, SHUT_RDWR);
    }
    *client = (struct client){0};
}

static void track_client(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_ConnectionNotificationCode change) {
    (void)state;
    struct metrics *server = context;
    struct client *oldest = server->clients; // A free place counts as the oldest of all.
    for (struct client *client = server->clients; client < server->clients + MOST_CLIENTS;
         client++) {
        if (client->connection == connection)
            *client = (struct client){0};
        if (client->deadline_ns < oldest->deadline_ns)
            oldest = client;
    }
    if (change != MHD_CONNECTION_NOTIFY_STARTED) {
        pprof_pages_forget(server->pprof, connection);
        server->client_left = true;
        return;
    }
    if (oldest->connection)
        dismiss(oldest);
    *oldest = (struct client){connection, clock_now_ns() + CLIENT_SECONDS * NS_PER_SECOND};
}

// Returns when the server next has something to do by the clock.
static uint64_t dismiss_overdue(struct metrics *server) {
    uint64_t now_ns = clock_now_ns(), next_ns = NEVER;
    for (struct client *client = server->clients; client < server->clients + MOST_CLIENTS;
         client++) {
        if (client->connection && client->deadline_ns <= now_ns)
            dismiss(client);
        if (client->connection)
            next_ns = MIN(next_ns, client->deadline_ns);
    }
    MHD_UNSIGNED_LONG_LONG timeout_ms;
    if (MHD_get_timeout(server->daemon, &timeout_ms) == MHD_YES)
        next_ns = MIN(next_ns, now_ns + timeout_ms * NS_PER_MS);
    return next_ns;
}

static void *serve(void *context) {
    struct metrics *server = context;
    int work_fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    struct pollfd events[] = {
        {server->stop_fd, POLLIN, 0}, {work_fd, POLLIN, 0}, {server->resumed_fd, POLLIN, 0}};
    while (!events[0].revents) {
        server->client_left = false;
        eventfd_read(server->resumed_fd, &(eventfd_t){0});
        MHD_run(server->daemon);
        int timeout_ms = ms_until(dismiss_overdue(server));
        // A full server stops listening, and notices that it has room only in its next run.
        poll(events, COUNT_OF(events), server->client_left ? 0 : timeout_ms);
    }
    return NULL;
}

static int start(struct metrics *server, const struct endpoint *endpoint,
                 struct ebprof_error *error) {
    char authority[AUTHORITY_SIZE];
    int fd = socket_listen(endpoint, authority, error);
    if (fd < 0)
        return fd;
    snprintf(server->url, sizeof server->url, "http://%s/metrics", authority);
    // clang-format off
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, answer, server,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(MOST_CLIENTS + SPARE_CLIENTS),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CLIENT_BYTES,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)CLIENT_SECONDS,
        MHD_OPTION_NOTIFY_CONNECTION, track_client, server,
        MHD_OPTION_END);
    // clang-format on
    server->running = server->daemon && server->stop_fd >= 0 && server->wanted_fd >= 0 &&
                      server->resumed_fd >= 0 && thread_start(&server->thread, serve, server) == 0;
    if (!server->running)
        return fail(error, -EAGAIN, "cannot serve %s; check 'ulimit -a' and the free memory",
                    server->url);
    return 0;
}

int metrics_open(const struct endpoint *endpoint, struct metrics **opened,
                 struct ebprof_error *error) {
    struct metrics *server = *opened = malloc(sizeof *server);
    if (!server)
        return fail_memory(error);
    *server = (struct metrics){
        .stop_fd = eventfd(0, EFD_CLOEXEC),
        .wanted_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .resumed_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .answered = PTHREAD_COND_INITIALIZER,
    };
    server->pprof = pprof_pages_new(server->wanted_fd, server->resumed_fd, server->stop_fd);
    return server->pprof ? start(server, endpoint, error) : fail_memory(error);
}

const char *metrics_url(const struct metrics *server) {
    return server->url;
}

int metrics_fd(const struct metrics *server) {
    return server->wanted_fd;
}

static void renew_page(struct metrics *server, struct ebprof *profiler,
                       const struct request *request) {
    uint64_t began_ns = clock_now_ns();
    struct ebprof_write_options options = write_options(request, EBPROF_FORMAT_PROMETHEUS, -1);
    struct ebprof_profile *profile = NULL;
    struct rendering text = {0};
    struct ebprof_error error;
    if (ebprof_snapshot(profiler, &profile, &error) >= 0 &&
        ratchet_apply(&server->ratchet, profile))
        render(profile, &options, &text, &error);
    ebprof_profile_free(profile);
    struct MHD_Response *page = http_response(HTTP_TEXT, text);
    uint64_t now_ns = clock_now_ns();
    uint64_t reuse_ns =
        MIN(REUSE_FACTOR * (now_ns - began_ns), LONGEST_REUSE_SECONDS * NS_PER_SECOND);

    pthread_mutex_lock(&server->lock);
    if (server->page)
        MHD_destroy_response(server->page);
    server->page = page;
    server->stale_ns = page ? now_ns + reuse_ns : 0;
    server->waiting = false;
    pthread_cond_signal(&server->answered);
    pthread_mutex_unlock(&server->lock);
}

void metrics_refresh(struct metrics *server, struct ebprof *profiler,
                     const struct request *request) {
    eventfd_t requests;
    eventfd_read(server->wanted_fd, &requests);
    pthread_mutex_lock(&server->lock);
    bool waiting = server->waiting;
    pthread_mutex_unlock(&server->lock);
    if (waiting)
        renew_page(server, profiler, request);
    pprof_pages_supply(server->pprof, profiler);
}

void metrics_close(struct metrics *server) {
    if (!server)
        return;
    if (server->running) {
        pthread_mutex_lock(&server->lock);
        server->closing = true;
        pthread_cond_signal(&server->answered);
        pthread_mutex_unlock(&server->lock);
        eventfd_write(server->stop_fd, 1);
        pthread_join(server->thread, NULL);
        pprof_pages_stop(server->pprof);
        MHD_run(server->daemon); // Tells the clients that were waiting.
    }
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    if (server->page)
        MHD_destroy_response(server->page);
    if (server->stop_fd >= 0)
        close(server->stop_fd);
    if (server->wanted_fd >= 0)
        close(server->wanted_fd);
    if (server->resumed_fd >= 0)
        close(server->resumed_fd);
    free(server->pprof);
    ratchet_clear(&server->ratchet);
    free(server);
}
