#include "quantity.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define SPACES " \t\n"
#define PERCENT_SCALE 1000000

struct unit {
    const char *name;
    uint64_t scale;
};

static bool read_digits(const char *text, size_t length, uint64_t *value) {
    errno = 0;
    *value = length ? strtoull(text, NULL, 10) : 0;
    return errno == 0;
}

// 0.DIGITS times `scale`, rounded up. Long multiplication keeps it exact at any length.
static uint64_t scale_fraction(const char *digits, size_t length, uint64_t scale) {
    uint64_t carry = 0;
    bool inexact = false;
    while (length--) {
        uint64_t product = (uint64_t)(digits[length] - '0') * scale + carry;
        inexact |= product % 10 != 0;
        carry = product / 10;
    }
    return carry + inexact;
}

// A decimal number and one of `units`, which end with a NULL name.
static bool parse_scaled(const char *text, const struct unit *units,
                         int (*compare)(const char *, const char *), uint64_t *value) {
    size_t whole_length = strspn(text, DIGITS);
    const char *fraction = text + whole_length + (text[whole_length] == '.');
    size_t fraction_length = strspn(fraction, DIGITS);
    while (units->name && compare(units->name, fraction + fraction_length) != 0)
        units++;
    if (!units->name || whole_length + fraction_length == 0)
        return false;
    uint64_t part = scale_fraction(fraction, fraction_length, units->scale);
    return read_digits(text, whole_length, value) &&
           !__builtin_mul_overflow(*value, units->scale, value) &&
           !__builtin_add_overflow(*value, part, value) && *value <= INT64_MAX;
}

bool parse_count(const char *text, uint64_t *count) {
    size_t length = strspn(text, DIGITS);
    return length && !text[length] && read_digits(text, length, count);
}

bool parse_duration(const char *text, uint64_t *ns) {
    static const struct unit units[] = {
        {"", NS_PER_SECOND},
        {"ns", 1},
        {"us", 1000},
        {"\u00b5s", 1000},
        {"ms", NS_PER_MS},
        {"s", NS_PER_SECOND},
        {"m", 60 * NS_PER_SECOND},
        {"h", 3600 * NS_PER_SECOND},
        {0},
    };
    return parse_scaled(text, units, strcmp, ns);
}

bool parse_size(const char *text, uint64_t *bytes) {
    static const struct unit units[] = {
        {"", 1},          {"B", 1},        {"K", 1 << 10},   {"KB", 1 << 10},
        {"KiB", 1 << 10}, {"M", 1 << 20},  {"MB", 1 << 20},  {"MiB", 1 << 20},
        {"G", 1 << 30},   {"GB", 1 << 30}, {"GiB", 1 << 30}, {0},
    };
    return parse_scaled(text, units, strcasecmp, bytes);
}

bool parse_percent(const char *text, double *percent) {
    static const struct unit units[] = {{"", PERCENT_SCALE}, {"%", PERCENT_SCALE}, {0}};
    uint64_t scaled;
    if (!parse_scaled(text, units, strcmp, &scaled))
        return false;
    *percent = (double)scaled / PERCENT_SCALE;
    return true;
}

size_t most_pids(const char *text) {
    return strlen(text) / 2 + 1;
}

static void add_pid(int *pids, size_t *count, int pid) {
    for (size_t i = 0; i < *count; i++)
        if (pids[i] == pid)
            return;
    pids[(*count)++] = pid;
}

bool parse_pids(const char *text, int *pids, size_t *count) {
    *count = 0;
    for (;;) {
        text += strspn(text, SPACES);
        size_t length = strspn(text, DIGITS);
        uint64_t pid;
        if (!read_digits(text, length, &pid) || pid == 0 || pid > INT_MAX)
            return false;
        add_pid(pids, count, (int)pid);
        text += length + strspn(text + length, SPACES);
        if (!*text)
            return true;
        text += *text == ',';
    }
}

bool parse_endpoint(const char *text, struct endpoint *endpoint) {
    const char *colon = strrchr(text, ':');
    uint64_t port;
    if (!parse_count(colon ? colon + 1 : text, &port) || port > UINT16_MAX)
        return false;
    size_t length = colon ? (size_t)(colon - text) : 0;
    if (length > 2 && text[0] == '[' && text[length - 1] == ']') {
        text++;
        length -= 2;
    } else if (strcspn(text, ":[]") < length) {
        return false;
    }
    if (length == 0) {
        text = "127.0.0.1";
        length = strlen(text);
    }
    if (length >= sizeof endpoint->host)
        return false;
    memcpy(endpoint->host, text, length);
    endpoint->host[length] = '\0';
    endpoint->port = (uint16_t)port;
    return true;
}
