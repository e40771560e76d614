// Throttles rows, and opens and closes their windows.
#include "feature/budget/budget.h"

#include <math.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/error.h"
#include "feature/budget/ledger.h"
#include "feature/budget/levels.h"
#include "kernel/control.h"
#include "kernel/rows.h"
#include "session/reconciler.h"
#include "session/settings_record.h"
#include "stats/stats.h"

#define BUDGET_OF_PICKED 0.02
#define OVERDRAFT_NS 6e7 // What finding busy rows may cost, beyond the budget of a short run.
#define BUDGET_TICK_NS (5 * NS_PER_MS)
#define SHALLOW_WINDOW_NS (100 * NS_PER_MS) // Its rows may be too cheap to use up its credit.
#define REMOVAL_NS 100000                   // Of one breakpoint, at most.

enum { LEAST_SHARED_HITS = 64 };

enum window { WINDOW_OPEN, WINDOW_CLOSED, WINDOW_OPENING };

struct budget {
    const struct session *session;
    struct ledger ledger;
    size_t throttled;
    enum window window;
    uint64_t windows, phase_began_at;
    double window_floor_ns; // The credit at which it ends.
    uint32_t served_levels; // A bit for each that has had a whole window of its own.
    bool has_probes_in;     // Some throttled row may still have.
    uint32_t level;         // The deepest of those.
};

static int open_budget(const struct session *session, void **state, struct ebprof_error *error) {
    struct budget *budget = *state = calloc(1, sizeof *budget);
    if (!budget)
        return fail_memory(error);
    budget->session = budget->ledger.session = session;
    const struct ebprof_options *options = &session->request->options;
    budget->ledger.budget = options->budget_percent > 0              ? options->budget_percent / 100
                            : options->hot || options->callees.count ? BUDGET_OF_PICKED
                                                                     : 0;
    budget->ledger.meter.estimates = budget->ledger.budget > 0;
    if (budget->ledger.budget)
        catalog_expect_suspensions(session->catalog);
    return 0;
}

static void close_budget(void *state) {
    struct budget *budget = state;
    work_meter_end_window(&budget->ledger.meter);
    list_free(&budget->ledger.rows);
    free(budget);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `row` is declared here.
#define each_throttled(row, ledger)                           \
    for (uint32_t row = 0; row < (ledger)->rows.count; row++) \
        if (is_throttled(ledger, row))
// NOLINTEND(bugprone-macro-parentheses)

// ---- Throttling

static void mark_throttled(struct budget *budget, uint32_t row) {
    struct row_account *account = &budget->ledger.rows.items[row];
    if (is_throttled(&budget->ledger, row))
        return;
    catalog_suspend(budget->session->catalog, row, true);
    budget->throttled++;
    budget->ledger.is_removing |= !budget->has_probes_in;
    budget->has_probes_in = true;
    budget->level = ALL_LEVELS;
    // Only its latest calls say how busy it is now.
    account->estimate = (struct estimate){.just_found = true,
                                          .since = budget->ledger.earlier_work,
                                          .window_calls = account->latest_calls};
}

// A span needs the probes at both of its ends.
static void throttle_with_spans(struct budget *budget, const struct catalog_row *row) {
    mark_throttled(budget, row->index);
    for (uint32_t span = 0; span < MAX_SPANS; span++)
        if ((row->spans_begun | row->spans_ended) >> span & 1)
            mark_throttled(budget, catalog_span_row(budget->session->catalog, span));
}

// All Python functions share the interpreter's probes, so they come and go together.
static void throttle(struct budget *budget, uint32_t index) {
    const struct catalog *catalog = budget->session->catalog;
    const struct catalog_row *row = catalog_row(catalog, index);
    if (!budget->throttled)
        inform(budget->session->journal,
               "the budget is spent: %s is now probed only part of the time, as may others be",
               row->label.name);
    throttle_with_spans(budget, row);
    for (uint32_t other = 0; uses_interpreter(row) && other < budget->ledger.rows.count; other++)
        if (uses_interpreter(catalog_row(catalog, other)))
            throttle_with_spans(budget, catalog_row(catalog, other));
}

// A function that has never been entered pays only for probes that it shares, so its entry stays.
static void throttle_for_cost(struct budget *budget, uint32_t index) {
    const struct catalog_row *row = catalog_row(budget->session->catalog, index);
    throttle(budget, index);
    catalog_keep_entry(budget->session->catalog, index,
                       !budget->ledger.rows.items[index].entries && !uses_interpreter(row));
}

// Each busy row costs some milliseconds before it is known to be busy. Where new ones keep coming,
// only the rows that have shown themselves quiet can stay in.
static void throttle_the_unknown(struct budget *budget) {
    size_t before = budget->throttled;
    for (uint32_t index = CALIBRATION_ROWS_END; index < budget->ledger.rows.count; index++) {
        const struct catalog_row *row = catalog_row(budget->session->catalog, index);
        if (row->label.kind == ROW_OF_FUNCTION && is_budgeted(&budget->ledger, row) &&
            !budget->ledger.rows.items[index].entries)
            throttle(budget, index);
    }
    if (budget->throttled != before)
        inform(budget->session->journal,
               "so many functions have been busy that the %zu not yet called are throttled too",
               budget->throttled - before);
}

// Leaves half the budget, at least, for the throttled rows' windows. Returns whether it took any
// more rows.
static bool throttle_more(struct budget *budget, double debt_before_ns) {
    const struct ledger *ledger = &budget->ledger;
    size_t before = budget->throttled;
    double sum_ns;
    for (uint32_t row;
         (row = ledger_costliest(ledger, BUDGETED_ROWS, INFINITY, &sum_ns)) != NO_ROW &&
         sum_ns * UNSEEN_COST > ledger->budget / 2 * ledger->recent_ns;)
        throttle_for_cost(budget, row);
    if (budget->throttled != before &&
        debt_before_ns > fmax(OVERDRAFT_NS, ledger->budget * ledger->total_ns))
        throttle_the_unknown(budget);
    return budget->throttled != before;
}

static bool may_throttle_more(const struct budget *budget) {
    const struct ledger *ledger = &budget->ledger;
    return budget->throttled ? ledger->exact_overspend && ledger->credit_ns < 0
                             : ledger->exact_overspend || ledger->total_cost_ns < WINDOW_COST_NS;
}

// A probe stays in for as long as any row needs it, as a quiet function does the exits of a busy
// one that it jumps to. Such a row is throttled too, but keeps its entry until that is hit.
// Returns whether any more probes are to come out.
static bool throttle_sharers(struct budget *budget) {
    const struct ledger *ledger = &budget->ledger;
    const struct session *session = budget->session;
    const struct plan *plan = reconciler_current_plan(session->reconciler);
    bool takes_more = false;
    for (size_t i = 0; plan && i < plan->uses.count; i++) {
        const struct probe_use *use = &plan->uses.items[i];
        const struct probe *wire = &use->probe->wire;
        if (use->row == NO_ROW || use->row >= ledger->rows.count ||
            !is_throttled(ledger, wire->row))
            continue;
        const struct catalog_row *row = catalog_row(session->catalog, use->row);
        if (row->keeps_entry && wire->row == use->row && (wire->flags & PROBE_ENTRY) &&
            reconciler_hits(session->reconciler, use->probe)) {
            catalog_keep_entry(session->catalog, use->row, false);
            takes_more = true;
        } else if (!is_throttled(ledger, use->row) && is_budgeted(ledger, row) &&
                   reconciler_hits(session->reconciler, use->probe) > LEAST_SHARED_HITS) {
            throttle_for_cost(budget, use->row);
            takes_more = true;
        }
    }
    return takes_more;
}

// ---- Windows

static double unseen_calls(const struct ledger *ledger, uint32_t row) {
    return estimate_unseen_calls(&ledger->rows.items[row].estimate, ledger->meter.latest);
}

static void note_skipped_loops(struct ledger *ledger) {
    if (rows_are_skipping_loops(ledger->session->programs))
        each_throttled(row, ledger) ledger->rows.items[row].unseen_in_skipped_loops =
            unseen_calls(ledger, row);
}

static void enter_phase(struct budget *budget, enum window window) {
    struct ledger *ledger = &budget->ledger;
    budget->window = window;
    budget->phase_began_at = clock_now_ns();
    ledger_read(ledger);
    each_throttled(row, ledger) {
        struct row_account *account = &ledger->rows.items[row];
        bool out = catalog_row(budget->session->catalog, row)->suspended;
        if (account->estimate.out == out)
            continue;
        account->gaps += out;
        (out ? estimate_begin_gap : estimate_begin_window)(&account->estimate,
                                                           ledger->meter.latest);
        // The calls of a gap count towards the warm-up too.
        if ((double)account->entries + unseen_calls(ledger, row) >=
            (double)budget->session->request->options.warmup)
            rows_end_warmup(budget->session->programs, row);
    }
}

static void close_window(struct budget *budget) {
    each_throttled(row, &budget->ledger) catalog_suspend(budget->session->catalog, row, true);
    reconciler_disable_rows(budget->session->reconciler);
    enter_phase(budget, WINDOW_CLOSED);
    work_meter_end_window(&budget->ledger.meter);
    reconciler_run(budget->session->reconciler, 0);
}

// A span needs both of its ends in every window. Nothing is known of a row that was never called.
static uint32_t level_of(const struct budget *budget, uint32_t index) {
    const struct catalog_row *row = catalog_row(budget->session->catalog, index);
    if (row->label.kind == ROW_OF_SPAN || row->spans_begun || row->spans_ended ||
        uses_interpreter(row))
        return 0;
    return budget->ledger.rows.items[index].entries
               ? rows_nesting(budget->session->programs, index).level
               : ALL_LEVELS;
}

// A bit for each level that has a disturbed row, and throttled rows beneath it.
static uint32_t disturbed_levels(const struct budget *budget) {
    uint32_t disturbed = 0, deepest = 0;
    each_throttled(row, &budget->ledger) {
        uint32_t level = level_of(budget, row);
        if (level == ALL_LEVELS)
            continue;
        deepest = level > deepest ? level : deepest;
        if (catalog_row(budget->session->catalog, row)->label.kind == ROW_OF_FUNCTION)
            disturbed |= rows_nesting(budget->session->programs, row).was_disturbed << level;
    }
    return disturbed & ((1U << deepest) - 1);
}

static void open_window(struct budget *budget, uint32_t level) {
    work_meter_begin_window(&budget->ledger.meter, budget->session);
    budget->level = level;
    budget->has_probes_in = true;
    budget->window_floor_ns = budget->ledger.window_credit_ns - WINDOW_COST_NS;
    each_throttled(row, &budget->ledger)
        catalog_suspend(budget->session->catalog, row, level_of(budget, row) > level);
    budget->window = WINDOW_OPENING;
}

// The outermost rows get their first window on credit, or a short run might have no true time.
static void consider_window(struct budget *budget) {
    if (budget->has_probes_in || reconciler_is_busy(budget->session->reconciler))
        return;
    uint32_t disturbed = disturbed_levels(budget), outermost = disturbed & -disturbed;
    if ((outermost & ~budget->served_levels) && !may_throttle_more(budget))
        open_window(budget, (uint32_t)__builtin_ctz(outermost));
    else if (budget->ledger.window_credit_ns >= WINDOW_COST_NS)
        open_window(budget, window_level(budget->windows++, disturbed));
}

static bool is_window_over(const struct budget *budget) {
    return budget->ledger.window_credit_ns < budget->window_floor_ns ||
           (budget->window == WINDOW_OPEN && budget->level != ALL_LEVELS &&
            clock_now_ns() - budget->phase_began_at > SHALLOW_WINDOW_NS);
}

static void end_window(struct budget *budget) {
    if (budget->level != ALL_LEVELS && budget->window == WINDOW_OPEN)
        budget->served_levels |= 1U << budget->level;
    close_window(budget);
}

// ---- Disturbed calls

// A multi link takes far longer to close than to give up its breakpoints. Perf events come out
// slowly and one by one.
static bool breakpoints_are_out(const struct budget *budget) {
    const struct session *session = budget->session;
    if (budget->window != WINDOW_CLOSED || reconciler_is_busy(session->reconciler))
        return false;
    size_t closing = programs_wait_detached(session->programs, 0);
    return !closing || (session->kernel.multi_links && clock_now_ns() - budget->phase_began_at >
                                                           BUDGET_TICK_NS + closing * REMOVAL_NS);
}

// The target speeds up once probes are out, so what the others cost before says little.
static void await_removal(struct budget *budget) {
    if (!budget->has_probes_in || !breakpoints_are_out(budget))
        return;
    if (budget->ledger.is_removing)
        ledger_shorten_memory(&budget->ledger);
    budget->has_probes_in = budget->ledger.is_removing = false;
}

// Probes disturb their callers during a window, and while they may be about to be throttled. Those
// that stay in do not count, or a caller's times would lack just the paths that lead to them.
static void tell_disturbed_levels(struct budget *budget) {
    if (!budget->ledger.budget)
        return;
    uint32_t levels = budget->has_probes_in ? budget->level : 0;
    control_set_disturbed_levels(budget->session->programs,
                                 may_throttle_more(budget) ? ALL_LEVELS : levels);
}

// ---- Ticks

// For a run that had no budget until ebprof began to pick callees.
static void begin_default_budget(struct ledger *ledger) {
    ledger->budget = BUDGET_OF_PICKED;
    ledger->meter.estimates = true;
    ledger->credit_ns = ledger->credit_before_removals_ns = ledger->budget * MEMORY_NS;
}

// A row that has been removed misses no calls.
static void freeze_removed(struct ledger *ledger) {
    each_throttled(row, ledger) {
        struct estimate *estimate = &ledger->rows.items[row].estimate;
        if (catalog_row(ledger->session->catalog, row)->absence.is_current)
            *estimate = (struct estimate){.out = estimate->out,
                                          .since = ledger->meter.latest,
                                          .settled_calls = unseen_calls(ledger, row)};
    }
}

static uint64_t tick(void *state) {
    struct budget *budget = state;
    struct ledger *ledger = &budget->ledger;
    struct reconciler *reconciler = budget->session->reconciler;
    if (!run_clock_is_counting(budget->session->clock))
        return UINT64_MAX;
    double debt_before_ns = -ledger->credit_before_removals_ns;
    ledger_read(ledger);
    ledger_warn_of_cost(ledger);
    if (!ledger->budget && catalog_expects_suspensions(budget->session->catalog))
        begin_default_budget(ledger);
    if (!ledger->budget)
        return UINT64_MAX;
    freeze_removed(ledger);
    budget->throttled += ledger_follow_interpreter(ledger);
    note_skipped_loops(ledger);
    bool took_more = ledger->credit_ns < 0 && throttle_more(budget, debt_before_ns);
    if (took_more ||
        ((ledger->credit_ns < 0 || !budget->has_probes_in) && ledger->throttled_overspend))
        took_more |= throttle_sharers(budget);
    if (took_more)
        close_window(budget);
    else if (budget->window == WINDOW_CLOSED)
        consider_window(budget);
    else if (budget->throttled && is_window_over(budget))
        end_window(budget);
    await_removal(budget);
    tell_disturbed_levels(budget);
    if (budget->window == WINDOW_OPENING &&
        reconciler_run(reconciler, clock_now_ns() + RECONCILER_SLICE_NS) &&
        !reconciler_has_failed(reconciler))
        enter_phase(budget, WINDOW_OPEN);
    bool is_timing = budget->throttled && budget->window != WINDOW_CLOSED &&
                     ledger->window_credit_ns < WINDOW_COST_NS;
    return is_timing ? URGENT_TICK_NS : BUDGET_TICK_NS;
}

// ---- Counting

// Forgets the past, so that a pause is no part of any gap.
static void restart(struct budget *budget) {
    struct ledger *ledger = &budget->ledger;
    work_meter_end_window(&ledger->meter);
    work_meter_read(&ledger->meter, budget->session, ledger->total_cost_ns);
    each_throttled(row, ledger) {
        struct estimate *estimate = &ledger->rows.items[row].estimate;
        estimate->since = ledger->meter.latest;
        estimate->window_calls = 0;
        estimate->out =
            budget->window != WINDOW_OPEN || catalog_row(budget->session->catalog, row)->suspended;
    }
}

static void settle(struct budget *budget) {
    struct ledger *ledger = &budget->ledger;
    ledger_read(ledger);
    ledger_warn_of_cost(ledger);
    work_meter_end_window(&ledger->meter);
    each_throttled(row, ledger) {
        estimate_settle(&ledger->rows.items[row].estimate, ledger->meter.latest);
        if (estimate_is_rough(&ledger->rows.items[row].estimate))
            warn(budget->session->journal,
                 "the throttled calls are shorter than their probes, so their estimates may be "
                 "many times off; for good ones, probe only longer functions");
    }
    note_skipped_loops(ledger);
}

static void switch_counting(void *state, bool on) {
    (on ? restart : settle)(state);
}

static void reset(void *state) {
    ledger_reset(&((struct budget *)state)->ledger);
    tell_disturbed_levels(state);
    restart(state);
}

static bool collect(void *state, struct stats *stats, struct ebprof_profile *profile) {
    const struct ledger *ledger = &((struct budget *)state)->ledger;
    each_throttled(index, ledger) {
        struct ebprof_row *row = stats_row(stats, index);
        struct counters counters = rows_counters(ledger->session->programs, index);
        if (!row)
            continue;
        row->throttled = true;
        // Each CPU may have been in a call when the probes went.
        stats_excuse_unfinished(stats, index, ledger->rows.items[index].gaps * profile->cpus);
        uint64_t unseen_warmup = profile->root
                                     ? (uint64_t)ledger->rows.items[index].unseen_in_skipped_loops
                                     : counter_rise(counters.warmup_calls, profile->warmup);
        row->estimated_calls =
            counters.entries + counter_rise(unseen_warmup, (uint64_t)unseen_calls(ledger, index));
    }
    return settings_record_number(profile, "budget", ledger->budget * 100);
}

const struct feature budget_feature = {
    .open = open_budget,
    .close = close_budget,
    .tick = tick,
    .switch_counting = switch_counting,
    .reset = reset,
    .collect = collect,
};
