#include "select/pattern_file.h"

#include <string.h>

#include "base/encoding.h"
#include "base/error.h"
#include "base/list.h"
#include "target/procfs.h"

enum { MAX_MEBIBYTES = 16, MAX_BYTES = MAX_MEBIBYTES << 20 };

static int decode(const char *bytes, size_t size, const char *path, char **text,
                  struct ebprof_error *error) {
    int status = encoding_to_utf8(bytes, &size, text);
    if (status == -ENOMEM || (!*text && !(*text = strndup(bytes, size))))
        return fail_memory(error);
    if (status == -ENOTSUP)
        return fail(error, status, "%s " ENCODING_UNSUPPORTED, path);
    if (status < 0 || strlen(*text) != size)
        return fail(error, -EINVAL, "%s is not text; give a list with one function a line", path);
    return 0;
}

int pattern_file_read(const char *path, char **text, struct ebprof_error *error) {
    *text = NULL;
    char *bytes;
    ssize_t size = read_whole_file(path, MAX_BYTES, &bytes);
    if (size == -EFBIG)
        return fail(error, -EFBIG, "%s is over the limit of %d MiB for a list of functions", path,
                    MAX_MEBIBYTES);
    if (size < 0)
        return fail(error, (int)size, "cannot read the list of functions %s: %s", path,
                    strerror((int)-size));
    int result = decode(bytes, (size_t)size, path, text, error);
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
