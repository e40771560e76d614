#include "socket.h"

#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "message.h"

enum { BACKLOG = 128 };

static void write_authority(const char *host, const char *port, char authority[AUTHORITY_SIZE]) {
    bool ipv6 = strchr(host, ':');
    snprintf(authority, AUTHORITY_SIZE, "%s%s%s:%s", ipv6 ? "[" : "", host, ipv6 ? "]" : "", port);
}

static int listen_at(const struct addrinfo *address) {
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -errno;
    int on = 1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, BACKLOG) == 0)
        return fd;
    int failure = -errno;
    close(fd);
    return failure;
}

int socket_listen(const struct endpoint *endpoint, char authority[AUTHORITY_SIZE],
                  struct ebprof_error *error) {
    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", endpoint->port);
    write_authority(endpoint->host, port, authority);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *addresses;
    int unknown = getaddrinfo(endpoint->host, port, &hints, &addresses);
    if (unknown)
        return fail(error, -EADDRNOTAVAIL,
                    "cannot listen on %s: %s; give --listen an address of this machine", authority,
                    gai_strerror(unknown));
    int fd = -EADDRNOTAVAIL;
    for (const struct addrinfo *address = addresses; address && fd < 0 && fd != -EADDRINUSE;
         address = address->ai_next)
        fd = listen_at(address);
    freeaddrinfo(addresses);
    if (fd < 0)
        return fail(error, fd, "cannot listen on %s: %s; give --listen another port or address",
                    authority, strerror(-fd));
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    if (getsockname(fd, (struct sockaddr *)&bound, &size) == 0 &&
        getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV) ==
            0)
        write_authority(endpoint->host, port, authority);
    return fd;
}
