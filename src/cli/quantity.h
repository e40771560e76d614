// Strict readers for the values of options. Each takes the whole text or refuses it: there are no
// signs, exponents or spaces, and a value that does not fit is refused.
#ifndef EBPROF_CLI_QUANTITY_H
#define EBPROF_CLI_QUANTITY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/clock.h"

bool parse_count(const char *text, uint64_t *count);

// "1.5s", "500ms"; a bare number is seconds. A part of a nanosecond counts as a whole one.
bool parse_duration(const char *text, uint64_t *ns);

// "4096", "64K", "1.5MiB"; every unit is a power of 1024.
bool parse_size(const char *text, uint64_t *bytes);

// "2.5" or "2.5%".
bool parse_percent(const char *text, double *percent);

// Process IDs between commas or white space, without repeats. `pids` has room for
// most_pids(text) of them.
bool parse_pids(const char *text, int *pids, size_t *count);
size_t most_pids(const char *text);

struct endpoint {
    char host[256]; // Empty for none.
    uint16_t port;
};

// "9464", "HOST:9464" or "[::1]:9464". The host defaults to 127.0.0.1.
bool parse_endpoint(const char *text, struct endpoint *endpoint);

#endif
