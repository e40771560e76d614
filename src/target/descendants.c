#include "target/descendants.h"

#include <signal.h>

#include "base/clock.h"

#define YOUTH_NS NS_PER_SECOND

void descendants_note(struct descendant **descendants, int tid) {
    bool is_process = tgkill(tid, tid, 0) == 0;
    struct descendant *child = is_process ? table_find_or_add(*descendants, pid, tid) : NULL;
    if (child && !child->born_at)
        child->born_at = clock_now_ns();
}

void descendants_remove(struct descendant **descendants, int tid) {
    struct descendant *child;
    HASH_FIND_INT(*descendants, &tid, child);
    if (child)
        HASH_DEL(*descendants, child);
    free(child);
}

bool descendants_keep(struct descendant *descendants, int pid, struct breakpoints *breakpoints) {
    struct descendant *child;
    HASH_FIND_INT(descendants, &pid, child);
    if (!child || child->is_leaving || !breakpoints)
        return false;
    // After a restoring, another of its threads may be about to report a trap.
    child->is_leaving =
        clock_now_ns() - child->born_at > YOUTH_NS && !breakpoints_restore_all(breakpoints, pid);
    return !child->is_leaving;
}
