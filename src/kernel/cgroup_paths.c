#include "kernel/cgroup_paths.h"

#include <bpf/bpf.h>

#include "base/table.h"
#include "base/text.h"
#include "bpf/wire/cgroups.h"
#include "kernel/map.h"
#include "kernel/skeleton.h"

// These cgroups cannot be renamed, and their IDs are not used again.
struct known_path {
    uint64_t id;
    char *path;
    UT_hash_handle hh;
};

struct cgroup_paths {
    const struct programs *programs;
    struct known_path *known;
};

struct cgroup_paths *cgroup_paths_new(const struct programs *programs) {
    struct cgroup_paths *paths = calloc(1, sizeof *paths);
    if (paths)
        paths->programs = programs;
    return paths;
}

static void free_known(struct known_path *known) {
    free(known->path);
    free(known);
}

void cgroup_paths_free(struct cgroup_paths *paths) {
    if (paths)
        table_free(paths->known, free_known);
    free(paths);
}

static char *read_path(const struct programs *programs, uint64_t id) {
    int map = bpf_map__fd(programs->skeleton->maps.cgroup_names);
    char *path = strdup("");
    struct cgroup_name entry;
    for (int level = 0; path && level < MAX_CGROUP_LEVELS; level++, id = entry.parent) {
        if (map_get(map, &id, &entry) < 0 || !entry.is_whole)
            break;
        if (!entry.parent && *path)
            return path;
        char *longer = text_format("/%.*s%s", CGROUP_NAME_SIZE, entry.name, path);
        free(path);
        path = longer;
        if (!entry.parent) // The root's own name is empty.
            return path;
    }
    free(path);
    return NULL;
}

const char *cgroup_path(struct cgroup_paths *paths, uint64_t id) {
    struct known_path *known;
    HASH_FIND(hh, paths->known, &id, sizeof id, known);
    if (known)
        return known->path;
    char *path = read_path(paths->programs, id);
    if (path && (known = table_find_or_add(paths->known, id, id)))
        return known->path = path;
    free(path);
    return NULL;
}

const char *cgroup_own_path(struct cgroup_paths *paths) {
    struct profiler_bpf *skeleton = paths->programs->skeleton;
    LIBBPF_OPTS(bpf_test_run_opts, options);
    return bpf_prog_test_run_opts(bpf_program__fd(skeleton->progs.name_own_cgroup), &options) == 0
               ? cgroup_path(paths, skeleton->bss->own_cgroup_id)
               : NULL;
}
