#include "api/deploy.h"

#include <malloc.h>
#include <string.h>

#include "api/journal.h"
#include "api/plan_news.h"
#include "api/targets.h"
#include "kernel/map.h"

static bool is_covered(const struct catalog_row *row, enum coverage coverage) {
    if (row->index == NO_ROW || row->tracks_heap)
        return true;
    return !row->dropped &&
           (coverage == COVER_ALL || (coverage == COVER_UNTHROTTLED && !row->throttled));
}

struct choice {
    const struct catalog *catalog;
    enum coverage coverage;
};

static bool is_chosen(uint32_t row, const void *context) {
    const struct choice *choice = context;
    return is_covered(choice->catalog->rows.items[row], choice->coverage);
}

bool deploy_is_due(const struct ebprof *profiler) {
    return profiler->deployment.outdated ||
           profiler->deployment.catalog_changes != profiler->catalog.changes;
}

// Multi links that are in go on working without the main thread, though no more can be made.
static bool keeps_filtered_links(const struct ebprof *profiler) {
    return profiler->features.multi_links && profiler->deployment.filtered_links &&
           !profiler->deployment.needs_new_links;
}

static bool has_lost_main_thread(const struct ebprof *profiler) {
    each_target (target, profiler)
        if (!target->exited && target->main_thread_gone)
            return !profiler->deployment.unfiltered;
    return false;
}

// The kernel puts a filtered link's breakpoints where the main thread's memory is, so that thread
// must live. A perf event's breakpoints even go when it does.
static void review_filter(struct ebprof *profiler) {
    struct deployment *deployment = &profiler->deployment;
    each_target (target, profiler) {
        if (deployment->unfiltered || target->exited || !target->analysis)
            continue;
        if (target->main_thread_gone && !keeps_filtered_links(profiler))
            deployment->unfiltered = "the main thread has exited";
        else if (!profiler->features.multi_links && safety_main_may_exit_early(target->analysis))
            deployment->unfiltered = "the main thread may exit before the others";
        if (deployment->unfiltered)
            warn(profiler,
                 "%s, so the kernel cannot keep the probes to process %d: other processes that run "
                 "the same files pay for them too, though they are not counted",
                 deployment->unfiltered, target->pid);
    }
}

static int make_plan(struct ebprof *profiler, struct ebprof_error *error) {
    struct deployment *deployment = &profiler->deployment;
    LIST(struct probe_spec *) requests = {0};
    LIST(struct safety_analysis *) processes = {0};
    bool whole = true;
    for (struct catalog_function *function = profiler->catalog.functions; function;
         function = function->hh.next) {
        catalog_settle_needs(&profiler->catalog, function);
        if (!function->unusable && !profiler->catalog.rows.items[function->request.row]->dropped)
            whole = whole && list_push(&requests, &function->request);
    }
    each_target (target, profiler)
        whole = whole && (!target->analysis || list_push(&processes, target->analysis));
    // A hook through an unfiltered link would reach processes that were never judged, and that the
    // user's insistence does not cover either.
    enum ebprof_returns returns =
        deployment->unfiltered ? EBPROF_RETURNS_AUTO : options_of(profiler)->returns;
    struct plan_input input = {
        .routines = profiler->routines,
        .processes = processes.items,
        .process_count = processes.count,
        .returns = returns,
        .raw = options_of(profiler)->raw,
        .may_meet_cet_shadow_stacks =
            deployment->unfiltered && profiler->features.cet_shadow_stacks,
        .no_uretprobe = deployment->unfiltered,
        .requests = requests.items,
        .request_count = requests.count,
        .return_sites = deployment->return_sites.items,
        .return_site_count = deployment->return_sites.count,
    };
    plan_clear(&deployment->plan);
    deployment->planned = whole && plan_make(&input, &deployment->plan);
    list_free(&requests);
    list_free(&processes);
    return deployment->planned ? 0 : fail_memory(error);
}

int deploy_plan(struct ebprof *profiler, struct ebprof_error *error) {
    struct deployment *deployment = &profiler->deployment;
    if (!deploy_is_due(profiler) && deployment->planned)
        return 0;
    deployment->outdated = false;
    deployment->catalog_changes = profiler->catalog.changes;
    review_filter(profiler);
    int status = make_plan(profiler, error);
    if (status == 0)
        plan_news_tell(profiler);
    object_pool_trim(profiler->pool);
    malloc_trim(0);
    return status;
}

static void write_new_rows(struct ebprof *profiler) {
    size_t first = profiler->deployment.rows_written;
    for (size_t i = CALIBRATION_ROWS_END; i < profiler->catalog.rows.count; i++) {
        const struct catalog_row *row = profiler->catalog.rows.items[i];
        volatile struct row *wire = &profiler->programs.rows[i];
        if (i >= first)
            wire->enabled_at = ROW_DISABLED;
        wire->flags = (wire->flags & (ROW_TELLS_START | ROW_TELLS_END)) |
                      (row->timed ? ROW_TIMED : 0) | (row->marks ? ROW_MARK : 0);
        wire->groups = row->label.groups;
        wire->heap_role = row->heap_role;
        wire->spans_begun = row->spans_begun;
        wire->spans_ended = row->spans_ended;
        wire->by = row->label.by;
        wire->value = row->label.value;
    }
    profiler->deployment.rows_written = profiler->catalog.rows.count;
    journal_tune_rows(profiler, first);
}

// A row counts only while all its probes are in.
static void arm_rows(struct ebprof *profiler, enum coverage coverage, bool action) {
    uint64_t now = clock_now_ns();
    for (size_t i = CALIBRATION_ROWS_END; i < profiler->deployment.rows_written; i++) {
        volatile struct row *wire = &profiler->programs.rows[i];
        if (!is_covered(profiler->catalog.rows.items[i], coverage))
            wire->enabled_at = ROW_DISABLED;
        else if (action && wire->enabled_at == ROW_DISABLED)
            wire->enabled_at = now;
    }
}

void deploy_disarm(struct ebprof *profiler, enum coverage coverage) {
    arm_rows(profiler, coverage, false);
}

struct scopes {
    struct scope *items;
    size_t count;
};

static bool add_scopes(const struct ebprof *profiler, struct object *object,
                       struct scopes *scopes) {
    if (profiler->deployment.unfiltered)
        return list_push(scopes, (struct scope){object, 0, 0});
    bool awaited = false;
    list_each (space, &profiler->deployment.awaited_files)
        awaited |= space_find_object(*space, object) != NULL;
    // A command's probes stay through an exec, since the next program may well map the same files.
    each_target (target, profiler)
        if (!target->exited && target->space &&
            (awaited || target->starting || space_find_object(target->space, object)) &&
            !list_push(scopes, (struct scope){object, target->pid, target->main_threads}))
            return false;
    return true;
}

static int prepare(struct ebprof *profiler, const struct plan *plan, struct scopes *scopes,
                   struct ebprof_error *error) {
    LIST(struct object *) objects = {0};
    int status = 0;
    for (const struct planned_probe *probe = plan->probes; probe && status == 0;
         probe = probe->hh.next) {
        size_t known = objects.count;
        while (known && objects.items[known - 1] != probe->location.object)
            known--;
        if (!known && !(list_push(&objects, probe->location.object) &&
                        add_scopes(profiler, probe->location.object, scopes)))
            status = fail_memory(error);
        if (status == 0 && probe->wire.row != NO_ROW)
            status = calibration_include(profiler->calibration, probe->wire.trap, error);
    }
    list_free(&objects);
    return status;
}

static void give_up_rows(struct ebprof *profiler, const struct refused_rows *refused) {
    for (struct catalog_function *function = profiler->catalog.functions; function;
         function = function->hh.next) {
        list_each (row, refused) {
            if (function->request.row == *row && !function->unusable) {
                function->unusable = "the kernel refused one of its instructions";
                profiler->catalog.changes++;
            }
        }
    }
}

// Unfiltered probes would let the old links' hooks into every process that maps the file.
static void drop_filtered_hooks(struct ebprof *profiler) {
    struct deployment *deployment = &profiler->deployment;
    if (deployment->unfiltered && deployment->filtered_links &&
        probes_remove_hooked(deployment->probes)) {
        for (size_t row = CALIBRATION_ROWS_END; row < deployment->rows_written; row++)
            profiler->programs.rows[row].enabled_at = ROW_DISABLED;

        profiler->journal.late_probes++;
        warn(profiler,
             "the probes had to be taken out and put back, and calls meanwhile are missed");
    }
    deployment->filtered_links = !deployment->unfiltered;
}

static int attach_plan(struct ebprof *profiler, const struct plan *plan,
                       struct ebprof_error *error) {
    struct scopes scopes = {0};
    struct refused_rows refused = {0};
    drop_filtered_hooks(profiler);
    int status = prepare(profiler, plan, &scopes, error);
    // Throttled rows come and go together, but any other may have to be taken out alone.
    struct probe_request request = {plan,
                                    scopes.items,
                                    scopes.count,
                                    has_lost_main_thread(profiler),
                                    !profiler->deployment.has_new_code,
                                    options_of(profiler)->budget_percent > 0 &&
                                        profiler->deployment.coverage == COVER_ALL};
    if (status == 0)
        status = probes_apply(profiler->deployment.probes, &request, &refused, error);
    if (status == -EAGAIN && request.cannot_attach && !profiler->deployment.needs_new_links) {
        profiler->deployment.needs_new_links = profiler->deployment.outdated = true;
        status = 0;
    }
    profiler->deployment.has_new_code = false;
    give_up_rows(profiler, &refused);
    list_each (return_site, &plan->return_sites)
        if (status == 0)
            map_put(profiler->programs.maps[MAP_RETURN_SITES], &return_site->key,
                    &(uint32_t){return_site->state});
    list_free(&scopes);
    list_free(&refused);
    return status;
}

int deploy(struct ebprof *profiler, enum coverage coverage, struct ebprof_error *error) {
    struct deployment *deployment = &profiler->deployment;
    int status;
    do {
        status = deploy_plan(profiler, error);

        if (status < 0)
            return status;
        write_new_rows(profiler);
        arm_rows(profiler, coverage, false);
        plan_want(&deployment->plan, is_chosen, &(struct choice){&profiler->catalog, coverage});
        status = attach_plan(profiler, &deployment->plan, error);
    } while (status == 0 && deploy_is_due(profiler));
    deployment->coverage = coverage;
    if (status == 0)
        arm_rows(profiler, coverage, true);
    return status;
}

void deploy_clear(struct deployment *deployment) {
    probes_free(deployment->probes);
    deployment->probes = NULL;
    plan_clear(&deployment->plan);
    list_each (space, &deployment->awaited_files)
        space_free(*space);
    list_free(&deployment->awaited_files);
    list_free(&deployment->return_sites);
}
