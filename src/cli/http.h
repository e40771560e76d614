// The answers of the --listen server.
#ifndef EBPROF_CLI_HTTP_H
#define EBPROF_CLI_HTTP_H

#include <microhttpd.h>

#include "outputs.h"

#define HTTP_TEXT "text/plain; version=0.0.4; charset=utf-8"

// Takes over the body. NULL if it has no bytes, or memory runs out.
struct MHD_Response *http_response(const char *type, struct rendering body);

// Answers with text that lasts as long as the program.
enum MHD_Result http_answer(struct MHD_Connection *connection, unsigned status, const char *type,
                            const char *text);

// -1 if it has none.
int http_socket(struct MHD_Connection *connection);

#endif
