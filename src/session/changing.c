// Changes to what a run measures, while it goes on.
#include "base/clock.h"
#include "base/error.h"
#include "session/reconciler.h"
#include "session/run_state.h"

enum { DEFAULT_SLOW_NS = 100000 };

// Brings the features and the catalog up to the request. Not while the reconciler is busy.
static int catch_up(struct run *run, struct ebprof_error *error) {
    run->has_changes = false;
    catalog_hide_arrivals(run->session.catalog, true);
    features_call(&run->features, make_changes);
    int status = intake_refresh(&run->intake, error);
    catalog_hide_arrivals(run->session.catalog, false);
    run_choose_events(run);
    return status;
}

void run_make_changes(struct run *run) {
    struct ebprof_error error;
    if (run->has_changes && !reconciler_is_busy(run->session.reconciler) &&
        catch_up(run, &error) < 0)
        warn(run->session.journal, "some probes are missing: %s", error.message);
    if (run_sample_inlined(run, &error) < 0)
        warn(run->session.journal, "inlined functions get no estimate: %s", error.message);
}

static int reload_if_needed(struct run *run, struct ebprof_error *error) {
    bool is_needed = false;
    list_each (feature, &run->features)
        is_needed |= feature->table->needs_reload && feature->table->needs_reload(feature->state);
    if (!is_needed)
        return 0;
    reconciler_run(run->session.reconciler, UINT64_MAX);
    int status = run_reload(run, error) ?: catch_up(run, error);
    reconciler_run(run->session.reconciler, UINT64_MAX);
    return status ?: features_try(&run->features, 0, reloaded, error);
}

int run_change(struct run *run, enum change_kind kind, const char *patterns,
               struct ebprof_error *error) {
    int status = features_try(&run->features, 0, queue_change, kind, patterns, error);
    if (status < 0)
        return status;
    run->has_changes = run->request.has_changed = true;
    status = run_open_features(run, error) ?: reload_if_needed(run, error);
    run_make_changes(run);
    return status;
}

// ---- Switching on

// Returns whether it was off.
static bool set_option(struct ebprof_options *options, enum ebprof_switch what) {
    bool *flag = what == EBPROF_SWITCH_TREE     ? &options->tree
                 : what == EBPROF_SWITCH_CAUSES ? &options->why
                 : what == EBPROF_SWITCH_HEAP   ? &options->heap
                                                : NULL;
    if (flag ? *flag : options->slow_ns != 0)
        return false;
    if (flag)
        *flag = true;
    else
        options->slow_ns = DEFAULT_SLOW_NS;
    return true;
}

// Takes the features that are new through the steps of a start, which the others have had.
static int load_features(struct run *run, size_t old_count, struct ebprof_error *error) {
    int status = run_open_features(run, error);
    struct feature_set new = {run->features.items + old_count, run->features.count - old_count};
    status = status ?: features_try(&new, 0, check, error) ?: run_reload(run, error) ?: features_try(&new, 0, start, error);
    if (status < 0) {
        features_call(&new, close);
        run->features.count = old_count;
        return status;
    }
    features_call(&new, reset);
    if (!run_clock_is_counting(run->session.clock))
        return 0;
    features_call(&new, switch_counting, true);
    return 0;
}

// Nothing has changed if `*is_on` is false afterwards.
static int switch_to(struct run *run, struct ebprof_options wanted, bool *is_on,
                     struct ebprof_error *error) {
    struct ebprof_options old = run->request.options;
    *is_on = false;
    reconciler_run(run->session.reconciler, UINT64_MAX);
    run->request.options = wanted;
    int status = load_features(run, run->features.count, error);
    if (status < 0) {
        run->request.options = old;
        return status;
    }
    status = catch_up(run, error);
    reconciler_run(run->session.reconciler, UINT64_MAX);
    int refusal = features_try(&run->features, 0, reloaded, error);
    *is_on = refusal == 0;
    if (!*is_on) {
        run->request.options.why = old.why;
        run->request.options.sample = old.sample;
    }
    return refusal ?: status;
}

int run_switch_on(struct run *run, enum ebprof_switch what, struct ebprof_error *error) {
    struct ebprof_options wanted = run->request.options;
    bool is_on = false;
    int status = set_option(&wanted, what) ? switch_to(run, wanted, &is_on, error) : 0;
    if (is_on)
        run->request.switched_on_at[what] = clock_now_ns();
    return status;
}

int run_sample_inlined(struct run *run, struct ebprof_error *error) {
    if (run->has_tried_sampling || !catalog_sampled_rows(run->session.catalog))
        return 0;
    run->has_tried_sampling = true;
    struct ebprof_options wanted = run->request.options;
    wanted.sample = true;
    if (!run->session.programs)
        run->request.options = wanted;
    bool is_on;
    return run->request.options.sample ? 0 : switch_to(run, wanted, &is_on, error);
}
