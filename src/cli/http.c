#include "http.h"

#include <stdlib.h>
#include <string.h>

static struct MHD_Response *with_headers(struct MHD_Response *response, const char *type) {
    if (response) {
        MHD_add_response_header(response, "Content-Type", type);
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
        MHD_add_response_header(response, "Allow", "GET, HEAD");
        MHD_add_response_header(response, "Connection", "close");
    }
    return response;
}

struct MHD_Response *http_response(const char *type, struct rendering body) {
    struct MHD_Response *response =
        body.bytes ? MHD_create_response_from_buffer(body.size, body.bytes, MHD_RESPMEM_MUST_FREE)
                   : NULL;
    if (!response)
        free(body.bytes);
    return with_headers(response, type);
}

enum MHD_Result http_answer(struct MHD_Connection *connection, unsigned status, const char *type,
                            const char *text) {
    struct MHD_Response *response = with_headers(
        MHD_create_response_from_buffer(strlen(text), (char *)text, MHD_RESPMEM_PERSISTENT), type);
    if (!response)
        return MHD_NO;
    // With this, `go tool pprof` shows the text of a refusal.
    MHD_add_response_header(response, "X-Go-Pprof", "1");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

int http_socket(struct MHD_Connection *connection) {
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return info ? info->connect_fd : -1;
}
