#include "select/pattern_file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

enum { MAX_MEBIBYTES = 16, MAX_BYTES = MAX_MEBIBYTES << 20 };

// The file may be a pipe, so its size is only known by reading. Untouched room costs nothing.
static ssize_t read_bounded(const char *path, uint8_t *bytes) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return -errno;
    ssize_t size = 0;
    while (size >= 0 && size <= MAX_BYTES) {
        ssize_t count = read(fd, bytes + size, (size_t)(MAX_BYTES + 1 - size));
        if (count == 0)
            break;
        size = count < 0 ? -errno : size + count;
    }
    close(fd);
    return size;
}

struct encoding {
    size_t width;
    bool big_endian;
};

// By the byte order mark, or by where the zeros of a first ASCII character are.
static struct encoding detect_encoding(const uint8_t *bytes, size_t size) {
    if (size >= 4 && size % 4 == 0 && !bytes[0] != !bytes[3] && !(bytes[0] ? bytes[2] : bytes[1]))
        return (struct encoding){4, !bytes[0]};
    if (size >= 2 && ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1])))
        return (struct encoding){2, true};
    if (size >= 2 && ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1])))
        return (struct encoding){2, false};
    return (struct encoding){1, false};
}

static uint32_t unit_at(const uint8_t *bytes, struct encoding encoding) {
    uint32_t unit = 0;
    for (size_t i = 0; i < encoding.width; i++)
        unit = unit << 8 | bytes[encoding.big_endian ? i : encoding.width - 1 - i];
    return unit;
}

// False if it is not text.
static bool decode(const uint8_t *bytes, size_t size, char *out) {
    struct encoding encoding = detect_encoding(bytes, size);
    for (size_t at = 0; at + encoding.width <= size; at += encoding.width) {
        uint32_t unit = unit_at(bytes + at, encoding);
        if (encoding.width == 2 && unit >> 10 == 0xd800 >> 10 && at + 4 <= size) {
            at += 2;
            unit = 0x10000 + ((unit & 0x3ff) << 10 | (unit_at(bytes + at, encoding) & 0x3ff));
        }
        if (unit == 0 || unit > 0x10ffff)
            return false;
        if (encoding.width == 1)
            *out++ = (char)unit;
        else
            out = text_encode_utf8(out, unit);
    }
    *out = '\0';
    return size % encoding.width == 0;
}

int pattern_file_read(const char *path, char **text, struct ebprof_error *error) {
    *text = NULL;
    uint8_t *bytes = calloc(MAX_BYTES + 1, 1);
    if (!bytes)
        return fail_memory(error);
    ssize_t size = read_bounded(path, bytes);
    int result = 0;
    if (size < 0)
        result = fail(error, (int)size, "cannot read the list of functions %s: %s", path,
                      strerror((int)-size));
    else if (size > MAX_BYTES)
        result = fail(error, -EFBIG, "%s is over the limit of %d MiB for a list of functions", path,
                      MAX_MEBIBYTES);
    else if (!(*text = malloc(2 * (size_t)size + 1)))
        result = fail_memory(error);
    else if (!decode(bytes, (size_t)size, *text))
        result = fail(error, -EINVAL, "%s is not text; give a list with one function a line", path);
    free(bytes);
    if (result < 0) {
        free(*text);
        *text = NULL;
    }
    return result;
}

// Blanks, DOS's end of file, no-break and zero-width spaces, and byte order marks, which joined
// files have in the middle.
static const char *const padding[] = {" ", "\t", "\f", "\v", "\x1a", "\u00a0", "\u200b", "\ufeff"};

static char *trim(char *line) {
    char *end = line + strlen(line);
    for (size_t i = 0; i < COUNT_OF(padding);) {
        size_t length = strlen(padding[i]);
        bool room = (size_t)(end - line) >= length;
        if (room && memcmp(line, padding[i], length) == 0) {
            line += length;
            i = 0;
        } else if (room && memcmp(end - length, padding[i], length) == 0) {
            end -= length;
            i = 0;
        } else {
            i++;
        }
    }
    *end = '\0';
    return line;
}

char *pattern_file_next_line(char **cursor) {
    for (char *line; (line = strsep(cursor, "\r\n"));) {
        line = trim(line);
        // The "#" of "{lambda()#1}" starts no comment.
        for (char *at = line; *at; at++) {
            if (*at == '#' && (at == line || at[-1] == ' ' || at[-1] == '\t')) {
                *at = '\0';
                break;
            }
        }
        line = trim(line);
        if (*line)
            return line;
    }
    return NULL;
}
