#include "feature/hot/hot.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/counter.h"
#include "base/error.h"
#include "base/text.h"
#include "feature/hot/candidates.h"
#include "feature/hot/overview.h"
#include "feature/hot/samples.h"
#include "kernel/rows.h"
#include "session/command.h"
#include "session/reconciler.h"
#include "session/targets.h"

// What the chosen probes may take: each of its own function's time and of the targets', and
// together. So the few functions that matter most are far from any limit, and are always chosen.
#define AFFORDABLE_OF_OWN 0.10
#define AFFORDABLE_EACH 0.04
#define AFFORDABLE_IN_ALL 0.05
// A target with time to spare is not harmed by a larger share.
#define LEAST_BUSY_CPUS 0.2
// A function that was not entered in the trial may be one of long calls, if it does work itself.
#define TELLING_SELF_PERCENT 5.0

enum { CANDIDATES_PER_PICK = 3, TRIAL_STEPS = 20, TRIAL_STEP_US = 10000 };
// A caller with fewer calls of its callee for each of its own is no loop.
enum { LOOP_ROUNDS = 4 };

struct hot {
    const struct session *session;
    size_t wanted;
    struct hot_graph graph;
    struct hot_functions candidates;
    LIST(uint32_t) rows; // For each candidate; NO_ROW if it was asked for anyway.
    double busy_cpus;
    double trial_ns; // The targets' own time in the trial, of which the probes may take a share.
};

static int open_hot(const struct session *session, void **state, struct ebprof_error *error) {
    if (!session->request->options.hot)
        return 0;
    struct hot *hot = *state = malloc(sizeof *hot);
    if (!hot)
        return fail_memory(error);
    *hot = (struct hot){.session = session, .wanted = session->request->options.hot};
    return 0;
}

static void close_hot(void *state) {
    struct hot *hot = state;
    hot_functions_free(&hot->candidates);
    hot_graph_clear(&hot->graph);
    list_free(&hot->rows);
    free(hot);
}

static void configure(void *state, struct settings *settings, struct capacity *capacity) {
    (void)settings;
    capacity->rows += ((struct hot *)state)->wanted * CANDIDATES_PER_PICK;
}

static int sample(struct hot *hot, struct ebprof_error *error) {
    const struct session *session = hot->session;
    inform(session->journal, "sampling the CPU for a second, to choose functions");
    int status = listeners_flush(session->listeners, error)
                     ?: hot_sample(session, &hot->graph, &hot->busy_cpus, error);
    if (status == 0 && !hot_tell_overview(session->journal, &hot->graph, hot->busy_cpus))
        return fail_memory(error);
    return status ?: listeners_flush(session->listeners, error);
}

#define NOTHING_TO_TIME                                                                    \
    "the target's time is in no function that can be timed: in main itself, in waits, in " \
    "generated code, or in what -x leaves out; name functions with -f"

static int choose(struct hot *hot, struct ebprof_error *error) {
    const struct request *request = hot->session->request;
    if (!hot_choose(&hot->graph, &request->excluded, hot->wanted * CANDIDATES_PER_PICK,
                    &hot->candidates))
        return fail_memory(error);
    if (!hot->candidates.count && request->needs_hot)
        return fail(error, -ENODATA, NOTHING_TO_TIME);
    if (!hot->candidates.count && !hot->graph.python)
        inform(hot->session->journal, NOTHING_TO_TIME);
    return 0;
}

static int add_candidate(const struct hot *hot, const struct hot_function *candidate,
                         struct ebprof_error *error) {
    struct want want = {
        .location = candidate->location, .name = candidate->name, .timed = true, .is_picked = true};
    return catalog_add(hot->session->catalog, &want, error);
}

static int add_candidates(struct hot *hot, struct ebprof_error *error) {
    list_each (candidate, &hot->candidates) {
        size_t known_rows = catalog_row_count(hot->session->catalog);
        int row = add_candidate(hot, candidate, error);
        if (row < 0)
            return row;
        if (!list_push(&hot->rows, (size_t)row < known_rows ? NO_ROW : (uint32_t)row))
            return fail_memory(error);
    }
    return session_attach(hot->session, error);
}

static double cost_of(const struct hot *hot, uint32_t row) {
    return row == NO_ROW ? 0 : (double)rows_counters(hot->session->programs, row).cost_ns;
}

static void remove_too_dear(const struct hot *hot, double own_ns) {
    for (size_t i = 0; i < hot->rows.count; i++) {
        double share = hot->candidates.items[i].total_percent / 100;
        if (cost_of(hot, hot->rows.items[i]) >
            fmin(AFFORDABLE_EACH, AFFORDABLE_OF_OWN * share) * own_ns)
            catalog_remove(hot->session->catalog, hot->rows.items[i]);
    }
}

// Takes out at once whatever proves too dear, so that the others are seen at their true rate. Costs
// are set against the work that was done meanwhile, which varies with the machine's other load.
static int run_trial(struct hot *hot, struct ebprof_error *error) {
    const struct session *session = hot->session;
    double leeway = fmax(1, LEAST_BUSY_CPUS / hot->busy_cpus);
    double expected_ns = (double)TRIAL_STEPS * TRIAL_STEP_US * 1000 * hot->busy_cpus;
    uint64_t start_ns = targets_cpu_ns(session->targets);
    run_clock_count(session->clock, session->programs, true);
    int status = 0;
    for (int step = 1; status == 0 && step <= TRIAL_STEPS; step++) {
        usleep(TRIAL_STEP_US);
        double own_ns = (double)counter_rise(start_ns, targets_cpu_ns(session->targets));
        list_each (row, &hot->rows)
            own_ns -= cost_of(hot, *row);
        hot->trial_ns = leeway * fmax(own_ns, step < TRIAL_STEPS ? expected_ns : expected_ns / 2);
        remove_too_dear(hot, hot->trial_ns);
        status = reconciler_settle(session->reconciler, error);
    }
    run_clock_count(session->clock, session->programs, false);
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

// Whether an earlier candidate that was kept tells the same: nearly all its time, in about as many
// calls. A loop around that one tells more.
static bool is_thin_wrapper(const struct hot *hot, size_t index, uint64_t entries) {
    const struct session *session = hot->session;
    const struct hot_node *inner = hot->candidates.items[index].node;
    for (size_t depth = 0; depth < STACK_MAX_DEPTH && (inner = inner->wrapped); depth++)
        for (size_t i = 0; i < index; i++) {
            uint32_t row = hot->rows.items[i];
            if (hot->candidates.items[i].node == inner && row != NO_ROW &&
                !catalog_row(session->catalog, row)->removed)
                return rows_counters(session->programs, row).entries < LOOP_ROUNDS * (entries + 1);
        }
    return false;
}

// Of two that are called too often, the better to time under the budget. A near tie goes to the
// earlier, and the program's own function tells more than the system call that it makes.
static const struct hot_function *better_of(const struct hot_function *earlier,
                                            const struct hot_function *later) {
    if (!earlier)
        return later;
    double margin = in_c_library(earlier->node) && !in_c_library(later->node) ? 0.5 : 1.25;
    return later->total_percent > margin * earlier->total_percent ? later : earlier;
}

static int keep_the_best(const struct hot *hot, struct ebprof_error *error) {
    const struct session *session = hot->session;
    char chosen[700] = "", too_busy[250] = "";
    const struct hot_function *fallback = NULL;
    double cost_ns = 0, largest_percent = 0;
    size_t count = 0;
    for (size_t i = 0; i < hot->rows.count; i++) {
        const struct catalog_row *row = catalog_row(session->catalog, hot->rows.items[i]);
        const struct hot_function *candidate = &hot->candidates.items[i];
        struct counters counters = rows_counters(session->programs, row->index);
        if (row->index == NO_ROW)
            continue;
        bool affordable = !row->removed &&
                          cost_ns + (double)counters.cost_ns <= AFFORDABLE_IN_ALL * hot->trial_ns;
        if (!affordable && count < hot->wanted)
            append_name(too_busy, sizeof too_busy, candidate);
        if (!affordable && counters.entries)
            fallback = better_of(fallback, candidate);
        if (!affordable || !row->probed || count == hot->wanted ||
            is_thin_wrapper(hot, i, counters.entries) ||
            (!counters.entries &&
             (candidate->doubtful || candidate->self_percent < TELLING_SELF_PERCENT))) {
            catalog_remove(session->catalog, row->index);
            continue;
        }
        count++;
        largest_percent = fmax(largest_percent, candidate->total_percent);
        cost_ns += (double)counters.cost_ns;
        append_name(chosen, sizeof chosen, candidate);
    }
    // Rather than only lesser ones, it is timed for as much of the time as the budget allows.
    if (fallback && (count == hot->wanted || fallback->total_percent < 2 * largest_percent))
        fallback = NULL;
    if (fallback)
        append_name(chosen, sizeof chosen, fallback);
    if (chosen[0])
        inform(session->journal, "chose, with their share of the samples: %s", chosen);
    if (too_busy[0])
        inform(session->journal, "too short or too frequent to time %s: %s",
               fallback ? "all the time" : "cheaply", too_busy);
    return fallback ? add_candidate(hot, fallback, error) : 0;
}

static void warn_of_unmeasured_start(const struct session *session) {
    bool ended = command_has_ended(session->command);
    warn(session->journal,
         "%s %s while functions were being chosen, %s; name them with -f, without --hot, to "
         "measure it from its first instruction",
         session->request->options.command.items[0], ended ? "ended" : "ran",
         ended ? "so nothing was measured" : "and that time is not measured");
}

static int start(void *state, struct ebprof_error *error) {
    struct hot *hot = state;
    int status = sample(hot, error) ?: choose(hot, error) ?: add_candidates(hot, error) ?: run_trial(hot, error)
                                                                       ?: keep_the_best(hot, error);
    if (status >= 0 && hot->session->command)
        warn_of_unmeasured_start(hot->session);
    return status < 0 ? status : 0;
}

const struct feature hot_feature = {
    .open = open_hot, .close = close_hot, .configure = configure, .start = start};
