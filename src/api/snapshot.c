// Reads the programs' maps into a profile.
#include "api/snapshot.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "api/governor.h"
#include "api/journal.h"
#include "api/settings_record.h"
#include "api/targets.h"
#include "base/text.h"
#include "kernel/map.h"
#include "model/profile.h"

static bool add_rows(const struct ebprof *profiler, struct stats *stats) {
    list_each (entry, &profiler->catalog.rows) {
        const struct catalog_row *row = *entry;
        struct row_label label = row->label;
        if (row->dropped)
            label.kind = ROW_HIDDEN;
        if (label.kind == ROW_OF_ALLOCATOR)
            label.allocator = heap_profiler_allocator(profiler->heap, row->heap_role);
        label.method = row->first ? row->first->told : NULL;
        label.resolution_ns = calibration_resolution(
            profiler->calibration, row->first ? row->first->request.entry_trap : TRAP_EMULATED);
        if (!stats_add_row(stats, row->index, &label))
            return false;
    }
    return true;
}

static bool add_figures(struct ebprof *profiler, struct stats *stats, bool whole) {
    const struct programs *programs = &profiler->programs;
    if (!add_rows(profiler, stats))
        return false;
    for (uint32_t index = CALIBRATION_ROWS_END; index < profiler->catalog.rows.count; index++) {
        struct counters counters =
            programs_read_counters(programs, index, programs->control->epoch);
        stats_add_counters(stats, index, &counters);
        struct ebprof_row *row = stats_row(stats, index);
        if (!row)
            continue;
        row->throttled = profiler->catalog.rows.items[index]->throttled;
        row->estimated_calls =
            row->throttled ? counters.entries + governor_unseen_calls(profiler, index) : 0;
    }
    if (map_each(programs->maps[MAP_OCTAVES], stats_add_octave, stats) < 0)
        return false;
    return !whole || (map_each(programs->maps[MAP_CATEGORIES], stats_add_category, stats) == 0 &&
                      map_each(programs->maps[MAP_SHARES], stats_add_share, stats) == 0 &&
                      map_each(programs->maps[MAP_TREE], stats_add_tree_node, stats) == 0);
}

static bool describe_run(const struct ebprof *profiler, struct ebprof_profile *profile) {
    const struct ebprof_options *options = options_of(profiler);
    profile->cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
    profile->started_unix_ns = profiler->origin_unix_ns;
    profile->duration_ns = profiled_ns(profiler);
    profile->target_cpu_ns = profiler->cpu_ns;
    profile->raw = options->raw;
    profile->targets_exited =
        !request_matches_processes(&profiler->request) && !targets_alive(profiler);
    profile->has_tree = options->tree;
    profile->has_calls = options->record_calls;
    profile->warmup = options->warmup;
    profile->slow_ns = options->slow_ns;
    struct utsname system = {0};
    uname(&system);
    return text_copy(&profile->host, system.nodename) &&
           text_copy(&profile->kernel, system.release) &&
           text_copy(&profile->root, catalog_root(&profiler->catalog));
}

static bool add_category_loss(const struct ebprof *profiler, const struct stats *stats,
                              struct ebprof_profile *profile) {
    char advice[160];
    snprintf(advice, sizeof advice,
             "these calls are counted under \"other\", since a row has at most %u categories; "
             "raise --max-categories",
             options_of(profiler)->max_categories);
    return profile_add_loss(profile, "calls_past_category_limit", stats_other_calls(stats), advice);
}

// With `whole` false, it has the functions' times and no more.
static struct ebprof_profile *take(struct ebprof *profiler, bool whole) {
    size_t rows = profiler->catalog.rows.count;
    struct ebprof_profile *profile = profile_new();
    struct stats *stats =
        profile ? stats_new(profile, profiler->programs.control->epoch, rows) : NULL;
    bool complete = stats && describe_run(profiler, profile) && add_figures(profiler, stats, whole);
    if (complete && whole)
        complete = heap_profiler_collect(profiler->heap, stats_function_indices(stats), rows,
                                         profiler->origin_ns, profile) == 0 &&
                   journal_fill(profiler, stats, profile) && stats_finish(stats) &&
                   add_category_loss(profiler, stats, profile) &&
                   calibration_describe(profiler->calibration, profile) &&
                   settings_record(options_of(profiler), profile) &&
                   history_fill(profiler->journal.history, profile);
    stats_free(stats);
    if (!complete) {
        ebprof_profile_free(profile);
        return NULL;
    }
    profile_finish(profile);
    return profile;
}

void snapshot_note_history(struct ebprof *profiler) {
    struct ebprof_profile *profile = take(profiler, false);
    if (profile)
        history_note(profiler->journal.history, profile, since_origin(profiler, clock_now_ns()));
    ebprof_profile_free(profile);
}

int ebprof_snapshot(struct ebprof *profiler, struct ebprof_profile **profile,
                    struct ebprof_error *error) {
    *profile = NULL;
    if (!profiler->origin_ns)
        return fail_usage(error, "there are no figures before ebprof_start() has succeeded");
    journal_drain(profiler);
    targets_update_cpu(profiler);
    *profile = take(profiler, true);
    if (!*profile)
        return fail_memory(error);
    journal_tell_losses_of(profiler, *profile);
    return 0;
}
