// A function starts on its own exits, which need no callers. It moves to its return sites once its
// exits are seen to cost more, and back for good if one of its callers proves unfit.
#include "feature/tuning/tuning.h"

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "feature/tuning/callers.h"
#include "feature/tuning/unwinders.h"
#include "feature/tuning/usage.h"
#include "kernel/control.h"
#include "kernel/rows.h"
#include "session/reconciler.h"

#define WORTH_ACTING 0.01 // Of the targets' time.
#define WORTH_MOVING 0.8  // Of what the exits cost.
#define WINDOW_NS NS_PER_SECOND
#define ROUND_NS (20 * NS_PER_MS)

enum {
    // Rounds take at most one part in so many of the time: after a change, and when all is quiet.
    LEAST_REST = 4,
    MOST_REST = 64,
    LEAST_CALLS = 32, // In a window.
    SPARE_PROBES = 1 << 16,
    MOST_CALLERS = 2048,
    FEW_CALLERS = 16, // Where each probe is dear to put in or to take out.
};

struct row_record {
    uint64_t calls_before; // When the window began.
    double exit_ns;        // What its exits cost for each call, when it left them.
    bool stays;            // On its exits.
};

struct tuning {
    const struct session *session;
    struct unwinder_watch unwinders;
    LIST(struct row_record) rows;
    uint64_t next_round_at, window_profiled_ns, window_cpu_ns, new_callers;
    uint32_t epoch, rest;
};

struct round {
    struct row_usage *usage;
    bool *has_callers_read;
    double time_ns;
    uint64_t deadline_ns;
    size_t caller_limit;
};

static int open_tuning(const struct session *session, void **state, struct ebprof_error *error) {
    if (!session->request->selectors.count && !session->request->options.hot &&
        !session->request->has_changed)
        return 0;
    struct tuning *tuning = *state = calloc(1, sizeof *tuning);
    if (!tuning)
        return fail_memory(error);
    tuning->session = tuning->unwinders.session = session;
    return 0;
}

static void close_tuning(void *state) {
    list_free(&((struct tuning *)state)->rows);
    free(state);
}

static void process_came(void *state, const struct target *target) {
    unwinder_watch_add(&((struct tuning *)state)->unwinders, target);
}

static void configure(void *state, struct settings *settings, struct capacity *capacity) {
    (void)settings;
    size_t functions = catalog_function_count(((struct tuning *)state)->session->catalog);
    capacity->probes += counter_min(SPARE_PROBES + 16 * functions, MOST_CALLERS * (functions + 1));
}

// ---- Measuring

static uint64_t calls_of(const struct session *session, uint32_t row) {
    struct counters counters = rows_counters(session->programs, row);
    return counters.entries + counters.warmup_calls;
}

static void begin_window(struct tuning *tuning) {
    const struct session *session = tuning->session;
    reconciler_clear_hits(session->reconciler);
    for (uint32_t row = 0; row < tuning->rows.count; row++)
        tuning->rows.items[row].calls_before = calls_of(session, row);
    tuning->window_profiled_ns = run_clock_profiled_ns(session->clock);
    tuning->window_cpu_ns = run_clock_cpu_ns(session->clock);
    tuning->epoch = control_epoch(session->programs);
}

static struct probe_usage usage_of(const struct planned_probe *probe, void *context) {
    const struct session *session = context;
    return (struct probe_usage){reconciler_hits(session->reconciler, probe),
                                calibration_hit_ns(session->calibration, probe->wire.trap)};
}

static bool measure(struct tuning *tuning, struct round *round) {
    const struct session *session = tuning->session;
    round->time_ns =
        (double)counter_max(run_clock_profiled_ns(session->clock) - tuning->window_profiled_ns,
                            run_clock_cpu_ns(session->clock) - tuning->window_cpu_ns);
    for (uint32_t index = CALIBRATION_ROWS_END; index < tuning->rows.count; index++) {
        const struct catalog_row *row = catalog_row(session->catalog, index);
        // These count no calls, and each of their hits is of use.
        bool is_uncounted = !row->timed || row->essential;
        round->usage[index].calls =
            is_uncounted
                ? UINT32_MAX
                : counter_rise(tuning->rows.items[index].calls_before, calls_of(session, index));
        if (row->way == WAY_ANY_SITES)
            round->usage[NO_ROW].calls += round->usage[index].calls;
    }
    return usage_measure(reconciler_current_plan(session->reconciler), usage_of, (void *)session,
                         round->usage);
}

// ---- Moving away

static void back_to_exits(struct tuning *tuning, uint32_t row) {
    tuning->rows.items[row].stays = true;
    if (way_is_sites(catalog_row(tuning->session->catalog, row)->way))
        catalog_set_way(tuning->session->catalog, row, WAY_EXITS, 0);
    else
        rows_set_at_sites(tuning->session->programs, row, false);
}

static bool is_overhit(const struct round *round, double overhit_ns) {
    return overhit_ns > WORTH_ACTING * round->time_ns;
}

// Each step gives up less than the next.
static void relieve(struct tuning *tuning, const struct round *round,
                    const struct catalog_row *row) {
    const struct session *session = tuning->session;
    if (is_overhit(round, round->usage[row->index].overhit_loop_ns)) {
        catalog_give_up(session->catalog, row->index, NULL,
                        "it loops to its first instruction over ten times for each call, so its "
                        "probes were taken out, and later calls are not counted");
    } else if (way_is_sites(row->way)) {
        back_to_exits(tuning, row->index);
    } else if (row->way == WAY_EXITS && row->follows_tails) {
        catalog_set_way(session->catalog, row->index, WAY_OWN_EXITS, 0);
    } else {
        catalog_set_way(session->catalog, row->index, WAY_NONE, 0);
        warn(
            session->journal,
            "the probes that saw %s return were hit over ten times for each of its calls, and were "
            "taken out; its later calls are untimed",
            row->label.name);
    }
}

static bool must_leave_sites(const struct tuning *tuning, const struct round *round,
                             const struct catalog_row *row) {
    const struct row_usage *usage = &round->usage[row->index];
    struct row_signs signs = rows_signs(tuning->session->programs, row->index);
    return signs.lost_a_caller ||
           (row->way == WAY_ANY_SITES && (signs.met_unwinder || tuning->unwinders.is_over)) ||
           (usage->calls >= (uint64_t)LEAST_CALLS * HITS_PER_SAMPLE &&
            usage->own_return_ns * WORTH_MOVING >
                tuning->rows.items[row->index].exit_ns * (double)usage->calls);
}

// ---- Moving to return sites

// What a move could save; 0 if the row is not worth trying.
static double gain_ns(const struct tuning *tuning, const struct round *round,
                      const struct catalog_row *row) {
    const struct row_usage *usage = &round->usage[row->index];
    double best_ns =
        (double)usage->calls * calibration_hit_ns(tuning->session->calibration, TRAP_EMULATED);
    if (row->way != WAY_EXITS || !row->is_movable || tuning->rows.items[row->index].stays ||
        (usage->calls < LEAST_CALLS && !is_overhit(round, usage->overhit_ns)) ||
        is_overhit(round, usage->overhit_loop_ns) ||
        best_ns > usage->return_ns * WORTH_MOVING * WORTH_MOVING)
        return 0;
    return usage->return_ns - best_ns;
}

// What the sites would cost for each call. Negative if one is unfit, and -EAGAIN if that is not
// known yet.
static double try_sites(const struct tuning *tuning, const struct round *round,
                        const struct callers_seen *callers, enum way way) {
    double cost_ns = 0, calls = 0;
    list_each (caller, callers) {
        int trap = caller->return_address.object
                       ? reconciler_try_site(tuning->session->reconciler, caller->spec,
                                             caller->return_address, way, round->deadline_ns)
                       : TRAP_REFUSED;
        if (trap < 0 || trap == TRAP_REFUSED)
            return trap == -EAGAIN ? trap : -1;
        cost_ns += (caller->calls + 1.0) * calibration_hit_ns(tuning->session->calibration, trap);
        calls += caller->calls + 1.0;
    }
    return calls ? cost_ns / calls : 0;
}

static bool add_callers(const struct tuning *tuning, const struct callers_seen *callers) {
    list_each (caller, callers)
        if (caller->return_address.object &&
            !catalog_add_caller(tuning->session->catalog, caller->spec->location,
                                caller->return_address))
            return false;
    return true;
}

static void try_to_move(struct tuning *tuning, const struct round *round,
                        const struct catalog_row *row, const struct callers_seen *callers) {
    const struct session *session = tuning->session;
    const struct row_usage *usage = &round->usage[row->index];
    struct row_signs signs = rows_signs(session->programs, row->index);
    int knows_unwinders = unwinder_watch_check(&tuning->unwinders, round->deadline_ns);
    enum way way = knows_unwinders && !signs.met_unwinder ? WAY_ANY_SITES : WAY_SURE_SITES;
    double site_ns = knows_unwinders < 0 ? -EAGAIN : try_sites(tuning, round, callers, way);
    double exit_ns = usage->return_ns / (double)(usage->calls ?: 1);
    if (site_ns == -EAGAIN)
        rows_set_at_sites(session->programs, row->index, false);
    else if (site_ns < 0 || site_ns > exit_ns * WORTH_MOVING || signs.lost_a_caller ||
             (way == WAY_SURE_SITES && row->has_tails) || !add_callers(tuning, callers))
        back_to_exits(tuning, row->index);
    else
        catalog_set_way(session->catalog, row->index, way, (uint32_t)round->caller_limit);
    tuning->rows.items[row->index].exit_ns = exit_ns;
}

static void take_callers(struct tuning *tuning, const struct round *round,
                         const struct catalog_row *row, const struct callers_seen *callers) {
    if (row->way == WAY_EXITS) {
        try_to_move(tuning, round, row, callers);
        return;
    }
    double site_ns = way_is_sites(row->way) ? try_sites(tuning, round, callers, row->way) : 0;
    if (site_ns == -EAGAIN)
        tuning->new_callers = UINT64_MAX;
    else if (site_ns < 0 || !add_callers(tuning, callers))
        back_to_exits(tuning, row->index);
}

static void read_callers(struct tuning *tuning, const struct round *round) {
    const struct session *session = tuning->session;
    struct callers_seen all = {0};
    bool whole = callers_read(session, round->has_callers_read, &all);
    size_t next = 0;
    for (uint32_t row = CALIBRATION_ROWS_END; row < tuning->rows.count; row++) {
        struct callers_seen own = {all.items ? all.items + next : NULL, 0};
        for (; next < all.count && all.items[next].spec->row == row; next++)
            own.count++;
        if (round->has_callers_read[row] && whole)
            take_callers(tuning, round, catalog_row(session->catalog, row), &own);
        else if (round->has_callers_read[row])
            back_to_exits(tuning, row);
    }
    list_free(&all);
}

// ---- Rounds

// Returns how many rows are to be tried at their return sites.
static size_t review_rows(struct tuning *tuning, struct round *round) {
    const struct session *session = tuning->session;
    double all_gains_ns = 0;
    for (uint32_t index = CALIBRATION_ROWS_END; index < tuning->rows.count; index++)
        all_gains_ns += gain_ns(tuning, round, catalog_row(session->catalog, index));
    uint64_t new_callers = targets_history(session->targets).new_callers;
    size_t movers = 0;
    for (uint32_t index = CALIBRATION_ROWS_END; index < tuning->rows.count; index++) {
        const struct catalog_row *row = catalog_row(session->catalog, index);
        if (!row->probed || row->essential || !row->timed)
            continue;
        bool *reads = &round->has_callers_read[index];
        if (all_gains_ns > WORTH_ACTING * round->time_ns && gain_ns(tuning, round, row)) {
            rows_set_at_sites(session->programs, index, *reads = true);
            movers++;
        } else if (is_overhit(round, round->usage[index].overhit_ns) &&
                   catalog_row_is_active(session->catalog, row)) {
            relieve(tuning, round, row);
            *reads = row->way == WAY_OWN_EXITS;
        } else if (way_is_sites(row->way) && must_leave_sites(tuning, round, row)) {
            back_to_exits(tuning, index);
        } else {
            *reads = way_is_sites(row->way) && new_callers != tuning->new_callers;
        }
    }
    tuning->new_callers = new_callers;
    return movers;
}

// The unwinders keep their probes until no row relies on them.
static void review_unwinders(struct tuning *tuning, const struct round *round) {
    const struct session *session = tuning->session;
    struct unwinder_watch *watch = &tuning->unwinders;
    if (is_overhit(round, round->usage[NO_ROW].overhit_ns) ||
        !reconciler_is_filtered(session->reconciler))
        unwinder_watch_end(watch);
    else if (watch->is_known)
        unwinder_watch_check(watch, round->deadline_ns);
    for (uint32_t row = 0; row < tuning->rows.count; row++)
        if (catalog_row(session->catalog, row)->way == WAY_ANY_SITES)
            return;
    if (watch->is_over) {
        control_know_unwinders(session->programs, false);
        catalog_drop_unwinders(session->catalog);
    }
}

static void run_round(struct tuning *tuning, struct round *round) {
    const struct session *session = tuning->session;
    if (!measure(tuning, round))
        return;
    review_unwinders(tuning, round);
    size_t movers = review_rows(tuning, round);
    // A quarter of what is left, since later rounds need room too and most functions take far less.
    size_t room = reconciler_spare_probes(session->reconciler) / 4;
    bool probes_are_dear =
        !session->kernel.multi_links || catalog_expects_suspensions(session->catalog);
    round->caller_limit =
        probes_are_dear ? FEW_CALLERS : counter_min(room * 8 / (movers + 7), MOST_CALLERS);
    read_callers(tuning, round);
}

static void review(void *state) {
    struct tuning *tuning = state;
    const struct session *session = tuning->session;
    uint64_t began = clock_now_ns();
    bool has_new_callers = targets_history(session->targets).new_callers != tuning->new_callers;
    if ((began < tuning->next_round_at && !has_new_callers) ||
        !run_clock_is_counting(session->clock))
        return;
    while (tuning->rows.count < catalog_row_count(session->catalog))
        if (!list_push(&tuning->rows, (struct row_record){0}))
            return;
    if (tuning->epoch != control_epoch(session->programs))
        begin_window(tuning);
    uint64_t changes = catalog_changes(session->catalog).plan;
    uint64_t age_ns = run_clock_profiled_ns(session->clock) - tuning->window_profiled_ns;
    struct round round = {calloc(tuning->rows.count, sizeof *round.usage),
                          calloc(tuning->rows.count, sizeof *round.has_callers_read),
                          .deadline_ns = began + RECONCILER_SLICE_NS};
    if (round.usage && round.has_callers_read && age_ns >= ROUND_NS)
        run_round(tuning, &round);
    free(round.usage);
    free(round.has_callers_read);
    if (age_ns >= WINDOW_NS)
        begin_window(tuning);
    tuning->rest = changes != catalog_changes(session->catalog).plan
                       ? LEAST_REST
                       : (uint32_t)counter_min(tuning->rest + LEAST_REST, MOST_REST);
    uint64_t end = clock_now_ns();
    tuning->next_round_at = end + counter_max(ROUND_NS, (end - began) * tuning->rest);
}

const struct feature tuning_feature = {.open = open_tuning,
                                       .close = close_tuning,
                                       .process_came = process_came,
                                       .configure = configure,
                                       .review = review};
