// The OBJECT part of a pattern.
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "select/pattern_match.h"

// "libc" is short for libc.so.6 and libc-2.31.so, but not for libcrypto.so or libc-client.so.
static bool is_short_for(const char *wanted, const char *name) {
    if (!name)
        return false;
    if (!text_starts_with(name, wanted))
        return glob_has_wildcard(wanted) && glob_matches(wanted, name);
    const char *rest = name + strlen(wanted);
    bool version = (*rest == '.' || *rest == '-') && rest[1] >= '0' && rest[1] <= '9';
    return !*rest || version || text_starts_with(rest, ".so") ||
           text_starts_with(rest, ".cpython-");
}

// The kernel puts "memfd:" before the name that a program gave to a file in memory.
static bool fits_file_name(const char *wanted, const char *name) {
    return is_short_for(wanted, name) ||
           (text_starts_with(name, "memfd:") && is_short_for(wanted, name + strlen("memfd:")));
}

static bool is_file(const char *path, const struct object_facts *facts) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == facts->device &&
           status.st_ino == facts->inode;
}

// The file may be gone or replaced, and the object still be the one that had this path.
static bool leads_to_label(const char *path, const char *label) {
    char real[PATH_MAX], directory[PATH_MAX];
    if (realpath(path, real))
        return strcmp(real, label) == 0;
    const char *name = text_file_name(path);
    snprintf(directory, sizeof directory, "%.*s", (int)(name - path), path);
    return strcmp(name, text_file_name(label)) == 0 && realpath(directory, real) &&
           text_starts_with(label, real) && label + strlen(real) + 1 == text_file_name(label);
}

static bool fits_object(const char *wanted, const struct object *object) {
    const struct object_facts *facts = object_facts(object);
    if (strchr(wanted, '/'))
        return strcmp(wanted, facts->path) == 0 || is_file(wanted, facts) ||
               leads_to_label(wanted, facts->path) ||
               (glob_has_wildcard(wanted) && glob_matches(wanted, facts->path));

    const char *name = text_file_name(facts->path);
    if (fits_file_name(wanted, name) || is_short_for(wanted, facts->soname))
        return true;
    // A link beside it: redis-server is one to redis-check-rdb.
    char link[PATH_MAX];
    snprintf(link, sizeof link, "%.*s%s", (int)(name - facts->path), facts->path, wanted);
    return is_file(link, facts);
}

static bool fits_mapping(const char *wanted, const struct mapping *mapping) {
    return strchr(wanted, '/')
               ? strcmp(wanted, mapping->path) == 0 || leads_to_label(wanted, mapping->path)
               : fits_file_name(wanted, text_file_name(mapping->path));
}

const char *pattern_unreadable_object(const struct pattern *pattern,
                                      const struct address_space *space) {
    list_each (mapping, &space->process.mappings)
        if (pattern->object && mapping->unreadable && fits_mapping(pattern->object, mapping))
            return mapping->unreadable;
    return NULL;
}

// An object is labelled by the first process that mapped it, and another may know it otherwise.
static bool fits_own_path(const char *wanted, const struct address_space *space,
                          const struct object *object) {
    const struct loaded_object *loaded = space_find_object(space, object);
    list_each (mapping, &space->process.mappings)
        if (loaded && mapping->start.value == loaded->start.value)
            return fits_mapping(wanted, mapping);
    return false;
}

bool pattern_fits_loaded(const struct pattern *pattern, const struct address_space *space,
                         const struct object *object) {
    const struct process *process = &space->process;
    bool executable = space->objects.count > 0 && space->objects.items[0].object == object;
    if (!pattern->object)
        return pattern->name || (executable && !pattern->python);
    if (fits_object(pattern->object, object) || fits_own_path(pattern->object, space, object))
        return true;
    if (process->pid == 0)
        return false;
    if (*pattern->object != '/')
        return executable && strcmp(pattern->object, process->comm) == 0;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/root%s", process->entry, pattern->object);
    return is_file(path, object_facts(object));
}
