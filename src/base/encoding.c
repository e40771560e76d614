#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

// By the byte order mark, or by where the zeros of a first ASCII character are.
static const char *wide_encoding(const char *bytes, size_t size) {
    if (size >= 4 && size % 4 == 0 && !bytes[0] != !bytes[3] && !bytes[bytes[0] ? 2 : 1])
        return bytes[0] ? "UTF-32LE" : "UTF-32BE";
    if (size >= 2 && (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1])))
        return "UTF-16BE";
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1])))
        return "UTF-16LE";
    return NULL;
}

int encoding_to_utf8(const char *bytes, size_t *size, char **utf8) {
    const char *encoding = wide_encoding(bytes, *size);
    *utf8 = NULL;
    if (!encoding)
        return 0;
    size_t left = *size, room = *size / 2 * 3;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1)
        return errno == EINVAL ? -ENOTSUP : -ENOMEM;
    char *in = (char *)bytes, *end = *utf8 = calloc(room + 1, 1);
    int status = end && iconv(converter, &in, &left, &end, &room) != (size_t)-1 ? 0 : -errno;
    *size = (size_t)(end - *utf8);
    iconv_close(converter);
    return status;
}
