// Text as an editor may have saved it.
#ifndef EBPROF_BASE_ENCODING_H
#define EBPROF_BASE_ENCODING_H

#include <stddef.h>

// Converts UTF-16 or UTF-32 to a new UTF-8 string, and sets `*size` to its length. For other bytes
// `*utf8` is NULL. Returns 0, -EILSEQ, -ENOMEM, or -EINVAL if the last character is cut; free
// `*utf8` in any case.
int encoding_to_utf8(const char *bytes, size_t *size, char **utf8);

// For -ENOTSUP, which it returns where the C library's converters are not installed.
#define ENCODING_UNSUPPORTED \
    "is in UTF-16 or UTF-32, which this system cannot read; save it as UTF-8"

#endif
