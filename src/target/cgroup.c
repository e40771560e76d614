#include "target/cgroup.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "target/procfs.h"

// The version 2 hierarchy has the last line, once it has been mounted. Until then all are at its
// top. A cgroup's name cannot hold a line break.
static char *read_path(const char *file) {
    char *text, *path = NULL;
    read_whole_file(file, SIZE_MAX, &text);
    for (char *cursor = text, *line; !path && (line = strsep(&cursor, "\n"));)
        if (text_starts_with(line, "0::/"))
            path = strdup(line + strlen("0::"));
    if (!path && text && *text)
        path = strdup("/");
    free(text);
    return path;
}

char *cgroup_seen(int entry) {
    char file[PROCFS_PATH_SIZE];
    return read_path(procfs_path(file, entry, "cgroup"));
}

char *cgroup_seen_of_caller(void) {
    return read_path("/proc/thread-self/cgroup");
}

// So that paths can be joined.
static const char *empty_if_root(const char *path) {
    return strcmp(path, "/") == 0 ? "" : path;
}

char *cgroup_namespace_top(const char *whole, const char *seen) {
    whole = empty_if_root(whole);
    seen = empty_if_root(seen);
    if (!text_ends_with(whole, seen))
        return NULL;
    size_t length = strlen(whole) - strlen(seen);
    return length ? strndup(whole, length) : strdup("/");
}

char *cgroup_whole(const char *top, const char *seen) {
    size_t length = strlen(top = empty_if_root(top));
    for (; length && (text_starts_with(seen, "/../") || strcmp(seen, "/..") == 0);
         seen += strlen("/.."))
        length = (size_t)((const char *)memrchr(top, '/', length) - top);
    seen = empty_if_root(seen);
    return length || *seen ? text_format("%.*s%s", (int)length, top, seen) : strdup("/");
}
