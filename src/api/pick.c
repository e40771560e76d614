#include "api/pick.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "api/counting.h"
#include "api/deploy.h"
#include "api/journal.h"
#include "api/targets.h"
#include "base/text.h"

// Shares of the targets' time that the chosen probes may take, each and together.
#define AFFORDABLE_EACH 0.02
#define AFFORDABLE_IN_ALL 0.05
// A target with time to spare is not harmed by a larger share.
#define LEAST_BUSY_CPUS 0.2
// A function that was not entered in the trial may be one of long calls, if it does work itself.
#define TELLING_SELF_PERCENT 5.0

enum { CANDIDATES_PER_PICK = 3, TRIAL_STEPS = 20, TRIAL_STEP_US = 10000 };

int pick_candidates(struct ebprof *profiler, struct pick *pick, struct ebprof_error *error) {
    struct spaces spaces;
    int status = targets_list_images(profiler, &spaces) ? 0 : fail_memory(error);
    struct hot_request request = {spaces.items, spaces.count, &profiler->request.excluded,
                                  (size_t)options_of(profiler)->hot * CANDIDATES_PER_PICK,
                                  NS_PER_SECOND};
    if (status == 0) {
        inform(profiler, "sampling the CPU for a second, to choose functions");
        listeners_dispatch(&profiler->listeners);
        status = hot_sample(&request, &pick->candidates, error);
    }
    list_free(&spaces);
    list_each (candidate, &pick->candidates) {
        size_t known_rows = profiler->catalog.rows.count;
        if (status >= 0)
            status =
                catalog_add_timed(&profiler->catalog, candidate->location, candidate->name, error);
        if (status >= 0 &&
            !list_push(&pick->rows, (size_t)status < known_rows ? NO_ROW : (uint32_t)status))
            status = fail_memory(error);
    }
    return status < 0 ? status : 0;
}

static struct counters counters_of(const struct ebprof *profiler, uint32_t row) {
    return programs_read_counters(&profiler->programs, row, profiler->programs.control->epoch);
}

// Takes out at once whatever proves too dear, so that the others are seen at their true rate.
static int run_trial(struct ebprof *profiler, const struct pick *pick, double *trial_ns,
                     struct ebprof_error *error) {
    // The targets' own time: one that gets a part of a CPU can afford only a part of the probes.
    *trial_ns = (double)TRIAL_STEPS * TRIAL_STEP_US * 1000 *
                fmax(pick->candidates.busy_cpus, LEAST_BUSY_CPUS);
    profiler->programs.control->counting = 1;
    int status = 0;
    for (int step = 0; status == 0 && step < TRIAL_STEPS; step++) {
        usleep(TRIAL_STEP_US);
        list_each (index, &pick->rows) {
            struct catalog_row *row = profiler->catalog.rows.items[*index];
            if (*index != NO_ROW && !row->dropped &&
                (double)counters_of(profiler, *index).cost_ns > AFFORDABLE_EACH * *trial_ns)
                row->dropped = profiler->deployment.outdated = true;
        }
        if (deploy_is_due(profiler))
            status = deploy(profiler, COVER_ALL, error);
    }
    profiler->programs.control->counting = 0;
    return status;
}

static void append_name(char *names, size_t size, const struct hot_function *function) {
    enum { LONGEST_ENTRY = 80 };
    size_t used = strlen(names);
    if (used + LONGEST_ENTRY < size)
        snprintf(names + used, size - used, "%s%.60s (%.0f%%)", used ? ", " : "", function->name,
                 function->total_percent);
    else if (!text_ends_with(names, "..."))
        snprintf(names + used, size - used, ", ...");
}

static void warn_of_unmeasured_start(struct ebprof *profiler) {
    int ignored;
    bool ended = launch_wait(profiler->launch, 0, &ignored) == 0;
    warn(profiler,
         "%s %s while functions were being chosen, %s; name them with -f, without --hot, to "
         "measure it from its first instruction",
         options_of(profiler)->command.items[0], ended ? "ended" : "ran",
         ended ? "so nothing was measured" : "and that time is not measured");
}

int pick_settle(struct ebprof *profiler, const struct pick *pick, struct ebprof_error *error) {
    double trial_ns, cost_ns = 0;
    int status = run_trial(profiler, pick, &trial_ns, error);
    char chosen[700] = "", too_busy[250] = "";
    size_t count = 0, fallback = SIZE_MAX;
    for (size_t i = 0; status == 0 && i < pick->rows.count; i++) {
        struct catalog_row *row = profiler->catalog.rows.items[pick->rows.items[i]];
        const struct hot_function *candidate = &pick->candidates.items[i];
        struct counters counters = counters_of(profiler, row->index);
        if (row->index == NO_ROW)
            continue;
        bool affordable =
            !row->dropped && cost_ns + (double)counters.cost_ns <= AFFORDABLE_IN_ALL * trial_ns;
        if (!affordable && count < options_of(profiler)->hot)
            append_name(too_busy, sizeof too_busy, candidate);
        if (row->probed || row->dropped)
            fallback = fallback == SIZE_MAX ? i : fallback;
        row->dropped = !affordable || !row->probed || count == options_of(profiler)->hot ||
                       (!counters.entries && candidate->self_percent < TELLING_SELF_PERCENT);
        if (row->dropped)
            continue;
        count++;
        cost_ns += (double)counters.cost_ns;
        append_name(chosen, sizeof chosen, candidate);
    }
    // Rather than nothing, the best of them is timed for a part of the time.
    if (status == 0 && !count && fallback != SIZE_MAX) {
        profiler->catalog.rows.items[pick->rows.items[fallback]]->dropped = false;
        append_name(chosen, sizeof chosen, &pick->candidates.items[fallback]);
        if (options_of(profiler)->budget_percent == 0)
            profiler->request.options.budget_percent = AFFORDABLE_IN_ALL * 100;
    }
    if (chosen[0])
        inform(profiler, "chose, with their share of the samples: %s", chosen);
    if (too_busy[0])
        inform(profiler, "called too often to time %s: %s", count ? "cheaply" : "all the time",
               too_busy);
    if (profiler->launch)
        warn_of_unmeasured_start(profiler);
    profiler->deployment.outdated = true;
    return status < 0 ? status : deploy(profiler, COVER_ALL, error);
}

void pick_clear(struct pick *pick) {
    hot_functions_free(&pick->candidates);
    list_free(&pick->rows);
}
