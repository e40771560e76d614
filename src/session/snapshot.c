// Reads the programs' maps into a profile.
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/counter.h"
#include "base/text.h"
#include "kernel/control.h"
#include "kernel/rings.h"
#include "kernel/rows.h"
#include "model/profile.h"
#include "session/catalog.h"
#include "session/run_state.h"
#include "session/settings_record.h"
#include "stacks/stacks.h"
#include "stats/losses.h"
#include "stats/stats.h"

// ---- Losses that are counted as they happen

static bool add_losses(const struct run *run, struct ebprof_profile *profile) {
    const struct session *session = &run->session;
    for (enum loss loss = 0; loss < LOSS_KINDS; loss++)
        if (!profile_add_loss(profile, loss_label(loss).reason,
                              control_loss(session->programs, loss), loss_label(loss).advice))
            return false;
    return profile_add_loss(profile, "unwind_tables_full",
                            session->stacks ? stacks_refusals(session->stacks) : 0,
                            "stacks through some code are cut; profile fewer processes") &&
           features_try(&run->features, true, add_losses, profile) &&
           journal_add_losses(session->journal, profile);
}

// What there is no memory for is told the next time.
static void give_losses(struct run *run, void (*take)(struct journal *journal,
                                                      const struct ebprof_profile *losses)) {
    struct ebprof_profile now = {0};
    add_losses(run, &now);
    take(run->session.journal, &now);
    profile_clear_losses(&now);
}

void run_tell_losses(struct run *run) {
    give_losses(run, journal_tell_losses);
}

void run_retell_losses(struct run *run) {
    give_losses(run, journal_retell);
}

// ---- Profiles

static bool add_row(const struct session *session, const struct catalog_row *row,
                    struct stats *stats) {
    struct row_label label = row->label;
    struct probe_error error = label.is_point
                                   ? (struct probe_error){0}
                                   : calibration_error(session->calibration, row->entry_trap);
    label.resolution_ns = error.resolution_ns;
    label.own_uncertainty_ns = error.own_ns;
    label.cost_error_percent = error.beneath_percent;
    label.waiting_percent = error.waiting_percent;
    label.nesting = rows_nesting(session->programs, row->index);
    label.throttled = row->was_suspended;
    label.absent_ns = catalog_absent_ns(session->catalog, row);
    label.since_ns = row->absence.first_end_at;
    label.removed = row->label.kind == ROW_OF_FUNCTION && !row->timed;
    return stats_add_row(stats, row->index, &label);
}

static int by_rank(const void *left, const void *right) {
    const struct catalog_row *const *a = left, *const *b = right;
    return ORDER_OF((*a)->rank, (*b)->rank) ?: ORDER_OF((*a)->index, (*b)->index);
}

static bool add_rows(const struct session *session, struct stats *stats) {
    LIST(const struct catalog_row *) rows = {0};
    bool whole = true;
    for (size_t index = 0; whole && index < catalog_row_count(session->catalog); index++)
        whole = list_push(&rows, catalog_row(session->catalog, index));
    list_sort(&rows, by_rank);
    list_each (row, &rows)
        whole = whole && add_row(session, *row, stats);
    list_free(&rows);
    return whole;
}

static bool add_times(const struct session *session, struct stats *stats) {
    size_t count = catalog_row_count(session->catalog);
    if (!add_rows(session, stats))
        return false;
    for (uint32_t index = CALIBRATION_ROWS_END; index < count; index++) {
        struct counters counters = rows_counters(session->programs, index);
        stats_add_counters(stats, index, &counters);
    }
    return programs_each(session->programs, MAP_OCTAVES, stats_add_octave, stats) == 0 &&
           stats_end_octaves(stats) &&
           programs_each(session->programs, MAP_CATEGORIES, stats_add_category, stats) == 0;
}

static bool describe_run(const struct session *session, struct ebprof_profile *profile) {
    const struct ebprof_options *options = &session->request->options;
    profile->cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
    profile->started_unix_ns = run_clock_origin_unix_ns(session->clock);
    profile->target_cpu_ns = run_clock_cpu_ns(session->clock);
    profile->duration_ns = run_clock_profiled_ns(session->clock);
    profile->raw = options->raw;
    profile->targets_exited =
        !request_matches_processes(session->request) && !targets_count(session->targets);
    profile->has_tree = options->tree;
    profile->has_calls = options->record_calls;
    profile->warmup = options->warmup;
    profile->slow_ns = options->slow_ns;
    struct utsname system = {0};
    uname(&system);
    return text_copy(&profile->host, system.nodename) &&
           text_copy(&profile->kernel, system.release) &&
           text_copy(&profile->root, catalog_root(session->catalog));
}

static bool describe_switches(const struct session *session, struct ebprof_profile *profile) {
    static const struct {
        const char *setting, *subject;
    } switches[SWITCHES] = {[EBPROF_SWITCH_TREE] = {"tree_since_ns", "the call tree"},
                            [EBPROF_SWITCH_SLOW_CALLS] = {"slow_since_ns", "slow calls"},
                            [EBPROF_SWITCH_CAUSES] = {"why_since_ns", "causes"},
                            [EBPROF_SWITCH_HEAP] = {"heap_since_ns", "the heap"}};
    for (size_t i = 0; i < SWITCHES; i++) {
        double at_ns = (double)run_clock_at(session->clock, session->request->switched_on_at[i]);
        char at[32], warning[128];
        snprintf(warning, sizeof warning, "the figures of %s begin %s into the run",
                 switches[i].subject, ebprof_format_ns(at_ns, at, sizeof at));
        if (at_ns > 0 && !(settings_record_number(profile, switches[i].setting, at_ns) &&
                           profile_add_warning(profile, warning)))
            return false;
    }
    return true;
}

static bool add_the_rest(const struct run *run, struct stats *stats,
                         struct ebprof_profile *profile) {
    const struct session *session = &run->session;
    return programs_each(session->programs, MAP_SHARES, stats_add_share, stats) == 0 &&
           programs_each(session->programs, MAP_TREE, stats_add_tree_node, stats) == 0 &&
           settings_record(&run->request.options, profile) && describe_switches(session, profile) &&
           features_try(&run->features, true, collect, stats, profile) &&
           (!session->stacks || stacks_add_warnings(session->stacks, profile)) &&
           journal_fill(session->journal, profile) && add_losses(run, profile) &&
           stats_finish(stats) && cgroups_place_targets(session->cgroups, profile) &&
           stats_add_category_loss(stats, run->request.options.max_categories) &&
           calibration_describe(session->calibration, profile) &&
           history_fill(run->history, profile, run_clock_skipped_ns(session->clock));
}

// With `whole` false, it has the rows' times and no more.
static struct ebprof_profile *take(const struct run *run, bool whole) {
    const struct session *session = &run->session;
    struct ebprof_profile *profile = profile_new();
    struct stats *stats = profile ? stats_new(profile, control_epoch(session->programs),
                                              catalog_row_count(session->catalog))
                                  : NULL;
    if (stats)
        stats_name_cgroups(stats, (struct cgroup_namer){cgroups_path, session->cgroups});
    bool complete = stats && describe_run(session, profile) && add_times(session, stats) &&
                    (whole ? add_the_rest(run, stats, profile) : stats_finish(stats));
    stats_free(stats);
    if (!complete) {
        profile_free(profile);
        return NULL;
    }
    profile_finish(profile);
    return profile;
}

void run_note_history(struct run *run) {
    struct ebprof_profile *profile = take(run, false);
    if (profile)
        history_note(run->history, profile, run_clock_skipped_ns(run->session.clock));
    profile_free(profile);
}

struct ebprof_profile *run_snapshot(struct run *run) {
    ring_drain_all(run->session.events);
    struct ebprof_profile *profile = take(run, true);
    if (profile)
        journal_tell_losses(run->session.journal, profile);
    return profile;
}
