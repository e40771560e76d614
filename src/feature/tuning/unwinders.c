#include "feature/tuning/unwinders.h"

#include "analysis/unwinders.h"
#include "kernel/control.h"
#include "session/reconciler.h"

void unwinder_watch_add(struct unwinder_watch *watch, const struct target *target) {
    if (watch->is_over || target->starting)
        return;
    struct unwinders unwinders = {0};
    // Probes for every process would be in the C library of the whole machine.
    bool whole = reconciler_is_filtered(watch->session->reconciler) &&
                 unwinders_find(target->space, &unwinders);
    list_each (location, &unwinders)
        whole = whole &&
                catalog_add(watch->session->catalog,
                            &(struct want){.location = *location, .is_unwinder = true}, NULL) >= 0;
    list_free(&unwinders);
    if (!whole)
        unwinder_watch_end(watch);
}

int unwinder_watch_check(struct unwinder_watch *watch, uint64_t deadline_ns) {
    const struct session *session = watch->session;
    struct target_history history = targets_history(session->targets);
    int known = !watch->is_over && reconciler_is_filtered(session->reconciler);
    if (known && watch->is_known && watch->checked_code == history.code_changes)
        return 1;
    known = known && !history.has_unread_code && catalog_has_all_unwinders(session->catalog);
    each_target (target, session->targets)
        if (known > 0 && target->analysis)
            known = unwinders_are_all_known(targets_routines(session->targets), target->space,
                                            safety_process_traits(target->analysis), deadline_ns);
    if (known == 0)
        unwinder_watch_end(watch);
    if (known > 0) {
        control_know_unwinders(session->programs, watch->is_known = true);
        watch->checked_code = history.code_changes;
    }
    return known;
}

void unwinder_watch_end(struct unwinder_watch *watch) {
    watch->is_over = true;
}
