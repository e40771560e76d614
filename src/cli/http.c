#include "http.h"

#include <microhttpd.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/thread.h"
#include "socket.h"
#include "timing.h"

enum {
    MOST_CLIENTS = 32,
    SPARE_CLIENTS = 8, // Room for newcomers, each of which displaces the oldest client.
    CLIENT_BYTES = 32 << 10,
    CLIENT_SECONDS = 10, // In all: the library's own timeout starts again with every byte.
};

struct client {
    struct MHD_Connection *connection; // NULL for a free place.
    uint64_t deadline_ns;
};

// Once the thread runs, all of this is its own.
struct http {
    struct MHD_Daemon *daemon;
    struct MHD_Response *page; // Clients that are still reading an older one keep that alive.
    struct client clients[MOST_CLIENTS];
    http_page_fn *provide;
    void *context;
    pthread_t thread;
    bool running, client_left;
    int stop_fd;
    char url[AUTHORITY_SIZE + sizeof "http:///metrics"];
};

static struct MHD_Response *make_response(struct rendering body, enum MHD_ResponseMemoryMode mode) {
    struct MHD_Response *response = MHD_create_response_from_buffer(body.size, body.bytes, mode);
    if (response) {
        MHD_add_response_header(response, "Content-Type",
                                "text/plain; version=0.0.4; charset=utf-8");
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
        MHD_add_response_header(response, "Allow", "GET, HEAD");
        MHD_add_response_header(response, "Connection", "close");
    }
    return response;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, char *text) {
    struct MHD_Response *response =
        make_response((struct rendering){text, strlen(text)}, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static bool update_page(struct http *server) {
    struct rendering page = {0};
    if (!server->provide(&page, server->context))
        return false;
    if (page.bytes) {
        if (server->page)
            MHD_destroy_response(server->page);
        server->page = make_response(page, MHD_RESPMEM_MUST_FREE);
        if (!server->page)
            free(page.bytes);
    }
    return server->page;
}

// NOLINTBEGIN(readability-non-const-parameter): the library sets the signature.
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state) {
    // NOLINTEND(readability-non-const-parameter)
    (void)version, (void)upload, (void)upload_size, (void)state;
    struct http *server = context;
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "This server is read-only.\n");
    if (strcmp(path, "/metrics") != 0)
        return refuse(connection, MHD_HTTP_NOT_FOUND, "The only page is /metrics.\n");
    if (!update_page(server))
        return refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "No figures yet; try again.\n");
    return MHD_queue_response(connection, MHD_HTTP_OK, server->page);
}

// The library then finds the socket dead, and cleans up.
static void dismiss(struct client *client) {
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    if (info) {
        // Without this, the kernel would hold what the client has not read for minutes.
        struct linger discard = {.l_onoff = 1};
        setsockopt(info->connect_fd, SOL_SOCKET, SO_LINGER, &discard, sizeof discard);
        shutdown(info->connect_fd, SHUT_RDWR);
    }
    *client = (struct client){0};
}

static void track_client(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_ConnectionNotificationCode change) {
    (void)state;
    struct http *server = context;
    struct client *oldest = server->clients; // A free place counts as the oldest of all.
    for (struct client *client = server->clients; client < server->clients + MOST_CLIENTS;
         client++) {
        if (client->connection == connection)
            *client = (struct client){0};
        if (client->deadline_ns < oldest->deadline_ns)
            oldest = client;
    }
    if (change != MHD_CONNECTION_NOTIFY_STARTED) {
        server->client_left = true;
        return;
    }
    if (oldest->connection)
        dismiss(oldest);
    *oldest = (struct client){connection, clock_now_ns() + CLIENT_SECONDS * NS_PER_SECOND};
}

// Returns when the server next has something to do by the clock.
static uint64_t dismiss_overdue(struct http *server) {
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
    struct http *server = context;
    int work_fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    struct pollfd events[] = {{server->stop_fd, POLLIN, 0}, {work_fd, POLLIN, 0}};
    while (!events[0].revents) {
        server->client_left = false;
        MHD_run(server->daemon);
        int timeout_ms = ms_until(dismiss_overdue(server));
        // A full server stops listening, and notices that it has room only in its next run.
        poll(events, COUNT_OF(events), server->client_left ? 0 : timeout_ms);
    }
    return NULL;
}

static int start(struct http *server, const struct endpoint *endpoint, struct ebprof_error *error) {
    char authority[AUTHORITY_SIZE];
    int fd = socket_listen(endpoint, authority, error);
    if (fd < 0)
        return fd;
    snprintf(server->url, sizeof server->url, "http://%s/metrics", authority);
    // clang-format off
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, answer, server,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(MOST_CLIENTS + SPARE_CLIENTS),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CLIENT_BYTES,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)CLIENT_SECONDS,
        MHD_OPTION_NOTIFY_CONNECTION, track_client, server,
        MHD_OPTION_END);
    // clang-format on
    server->running =
        server->daemon && server->stop_fd >= 0 && thread_start(&server->thread, serve, server) == 0;
    if (!server->running)
        return fail(error, -EAGAIN, "cannot serve %s; check 'ulimit -a' and the free memory",
                    server->url);
    return 0;
}

int http_open(const struct endpoint *endpoint, http_page_fn *provide, void *context,
              struct http **opened, struct ebprof_error *error) {
    struct http *server = malloc(sizeof *server);
    if (!server)
        return fail_memory(error);
    *server =
        (struct http){.provide = provide, .context = context, .stop_fd = eventfd(0, EFD_CLOEXEC)};
    int result = start(server, endpoint, error);
    if (result < 0)
        http_close(server);
    else
        *opened = server;
    return result;
}

const char *http_url(const struct http *server) {
    return server->url;
}

void http_close(struct http *server) {
    if (!server)
        return;
    if (server->running) {
        eventfd_write(server->stop_fd, 1);
        pthread_join(server->thread, NULL);
    }
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    if (server->page)
        MHD_destroy_response(server->page);
    if (server->stop_fd >= 0)
        close(server->stop_fd);
    free(server);
}
