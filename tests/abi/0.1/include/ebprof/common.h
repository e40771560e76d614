/* What every part of the API shares: errors, lists and safe text. */
#ifndef EBPROF_COMMON_H
#define EBPROF_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define EBPROF_API extern "C" __attribute__((visibility("default")))
#else
#define EBPROF_API extern __attribute__((visibility("default")))
#endif

#define EBPROF_VERSION "0.1.0"

/** A list of `count` items. */
#define EBPROF_LIST(type) \
    struct {              \
        type *items;      \
        size_t count;     \
    }

/** Strings that the caller owns. The library copies what it keeps. */
struct ebprof_strings {
    const char *const *items;
    size_t count;
};

/** Why a call failed. */
struct ebprof_error {
    int code;           /**< The negative errno that the call returned. */
    bool usage;         /**< The request itself is malformed, whatever the machine's state. */
    char message[1024]; /**< The cause and the next step; safe to print. */
};

/** The version of the library that is loaded, such as "0.1.0". */
EBPROF_API const char *ebprof_version(void);

/** Copies untrusted text so that a terminal shows it and does not obey it.
 *
 * Control characters, direction overrides and invalid UTF-8 become `\xNN`. The copy is cut to
 * fit `size`, always ends in a NUL, and is returned.
 */
EBPROF_API char *ebprof_printable(const char *text, char *buffer, size_t size);

/** Writes a time such as "1.25 ms" into `buffer`, and returns it. */
EBPROF_API char *ebprof_format_ns(double ns, char *buffer, size_t size);

/** Writes a size such as "1.25 MiB" into `buffer`, and returns it. */
EBPROF_API char *ebprof_format_bytes(double bytes, char *buffer, size_t size);

#endif
