// The line that says what is attached.
#include <stdio.h>

#include "api/targets.h"
#include "api/wishes.h"

static void describe_targets(const struct ebprof *profiler, char *text, size_t size) {
    size_t alive = targets_alive(profiler);
    snprintf(text, size, "%zu process%s", alive, alive == 1 ? "" : "es");
    each_target (target, profiler)
        if (alive == 1 && !target->exited && target->space)
            snprintf(text, size, "%s (%d)", target->space->process.comm, target->pid);
}

const char *ebprof_summary(struct ebprof *profiler) {
    size_t functions = 0;
    list_each (row, &profiler->catalog.rows)
        functions += (*row)->probed && (!(*row)->tracks_heap || (*row)->timed);
    char what[64] = "", targets[64], waiting[64] = "", line[256];
    bool globs, heap = options_of(profiler)->heap;
    size_t pending = wishes_pending(profiler, &globs);
    if (functions || !heap)
        snprintf(what, sizeof what, "%zu function%s%s", functions, functions == 1 ? "" : "s",
                 heap ? " and " : "");
    if (pending)
        snprintf(waiting, sizeof waiting, ", waiting for %zu name%s", pending,
                 pending == 1 ? "" : "s");
    describe_targets(profiler, targets, sizeof targets);
    snprintf(line, sizeof line, "%s%s in %s%s%s%s", what, heap ? "the heap" : "", targets,
             request_takes_new_processes(&profiler->request) ? " and those to come" : "", waiting,
             profiler->state == EBPROF_STATE_PAUSED ? ", paused" : "");
    return ebprof_printable(line, profiler->summary, sizeof profiler->summary);
}
