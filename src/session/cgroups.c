#include "session/cgroups.h"

#include <string.h>

#include "base/counter.h"
#include "base/list.h"
#include "base/text.h"
#include "kernel/cgroup_paths.h"
#include "target/cgroup.h"

struct cgroups {
    struct cgroup_paths *paths;
    char *namespace_top; // NULL if unknown.
};

struct cgroups *cgroups_new(const struct programs *programs) {
    struct cgroups *cgroups = calloc(1, sizeof *cgroups);
    if (!cgroups || !(cgroups->paths = cgroup_paths_new(programs))) {
        free(cgroups);
        return NULL;
    }
    const char *whole = cgroup_own_path(cgroups->paths);
    char *seen = cgroup_seen_of_caller();
    cgroups->namespace_top = whole && seen ? cgroup_namespace_top(whole, seen) : NULL;
    free(seen);
    return cgroups;
}

void cgroups_free(struct cgroups *cgroups) {
    if (!cgroups)
        return;
    cgroup_paths_free(cgroups->paths);
    free(cgroups->namespace_top);
    free(cgroups);
}

const char *cgroups_path(void *cgroups, uint64_t id) {
    return cgroup_path(((struct cgroups *)cgroups)->paths, id);
}

struct placement {
    int pid;
    const char *cgroup;
};

static int by_pid(const void *left, const void *right) {
    const struct placement *a = left, *b = right;
    return ORDER_OF(a->pid, b->pid);
}

bool cgroups_place_targets(const struct cgroups *cgroups, struct ebprof_profile *profile) {
    LIST(struct placement) callers = {0};
    bool whole = true;
    list_each (row, &profile->functions)
        list_each (share, &(*row)->processes)
            if ((*share)->cgroup)
                whole = whole &&
                        list_push(&callers, (struct placement){(*share)->pid, (*share)->cgroup});
    list_sort(&callers, by_pid);
    list_each (item, &profile->targets) {
        struct ebprof_target *target = *item;
        const struct placement wanted = {target->pid, NULL};
        const struct placement *caller =
            callers.count ? bsearch(&wanted, callers.items, callers.count, sizeof wanted, by_pid)
                          : NULL;
        char *seen = target->cgroup;
        if (!caller && !(seen && cgroups->namespace_top))
            continue;
        target->cgroup =
            caller ? strdup(caller->cgroup) : cgroup_whole(cgroups->namespace_top, seen);
        whole = whole && target->cgroup;
        free(seen);
    }
    list_free(&callers);
    return whole;
}
