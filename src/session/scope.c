#include "session/scope.h"

// The kernel puts a filtered link's breakpoints where the main thread's memory is, so that thread
// must live. A perf event's breakpoints even go when it does; multi links that are in go on
// working, though no more can be made.
void scope_review(struct scope *scope, const struct targets *targets,
                  const struct features *features, struct journal *journal) {
    bool keeps_links =
        features->multi_links && scope->has_filtered_links && !scope->needs_new_links;
    each_target (target, targets) {
        if (scope->unfiltered || !target->analysis)
            continue;
        if (target->main_thread_gone && !keeps_links)
            scope->unfiltered = "the main thread has exited";
        else if (!features->multi_links && safety_main_may_exit_early(target->analysis))
            scope->unfiltered = "the main thread may exit before the others";
        if (scope->unfiltered)
            warn(journal,
                 "%s, so the kernel cannot keep the probes to process %d: other processes that run "
                 "the same files pay for them too, though they are not counted",
                 scope->unfiltered, target->pid);
    }
}

bool scope_has_lost_filter(const struct scope *scope, const struct targets *targets) {
    each_target (target, targets)
        if (target->main_thread_gone)
            return !scope->unfiltered;
    return false;
}

bool scope_list_keys(const struct scope *scope, const struct targets *targets,
                     struct object *object, struct uprobe_keys *keys) {
    if (scope->unfiltered)
        return list_push(keys, (struct uprobe_key){.object = object});
    bool awaited = targets_await(targets, object);
    // A command's probes stay through an exec, since the next program may well map the same files.
    // A library that has been unloaded may come again, and too briefly for a poll to see.
    each_target (target, targets)
        if (target->space &&
            (awaited || target->starting || space_find_object(target->space, object) ||
             target_has_unloaded(target, object)) &&
            !list_push(keys, (struct uprobe_key){object, {0}, target->pid, target->main_threads}))
            return false;
    return true;
}
